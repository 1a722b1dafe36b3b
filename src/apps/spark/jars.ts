import { NotInstalledError } from '../../support/errors.js';
import { namingOptions } from '../../support/option-words.js';

const ICEBERG_VERSION = '1.12.0';

/** Maven's coordinates, by a class that a job may need besides Iceberg's runtime. */
const ARTIFACTS = {
  'org.sqlite.JDBC': 'org.xerial:sqlite-jdbc:3.54.1.0',
  'org.postgresql.Driver': 'org.postgresql:postgresql:42.7.7',
  'software.amazon.awssdk.services.s3.S3Client': `org.apache.iceberg:iceberg-aws-bundle:${ICEBERG_VERSION}`,
  'com.google.cloud.storage.Storage': `org.apache.iceberg:iceberg-gcp-bundle:${ICEBERG_VERSION}`,
  'com.azure.storage.file.datalake.DataLakeFileClient': `org.apache.iceberg:iceberg-azure-bundle:${ICEBERG_VERSION}`,
} as const;

export type JavaClass = keyof typeof ARTIFACTS;

export function packagesFor(classes: readonly JavaClass[], spark = '4.1', scala = '2.13'): string {
  const minor = (version: string) => version.split('.').slice(0, 2).join('.');
  const runtime = `org.apache.iceberg:iceberg-spark-runtime-${minor(spark)}_${minor(scala)}:${ICEBERG_VERSION}`;
  return [runtime, ...classes.map((name) => ARTIFACTS[name])].join(',');
}

export function missingJar(name: string, classes: readonly JavaClass[], spark: string, scala: string): Error {
  const jar = Object.hasOwn(ARTIFACTS, name) ? ARTIFACTS[name as JavaClass] : packagesFor([], spark, scala);
  return namingOptions(
    NotInstalledError,
    (option) =>
      `Spark ${spark} lacks the jar ${jar}. Put it in Spark's jars folder, name it with ${option('jars')}, or let Spark fetch what this catalog needs with ${option('conf')} spark.jars.packages=${packagesFor(classes, spark, scala)}`,
  );
}

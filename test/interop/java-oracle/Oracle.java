// Reads the locations of metadata files, one a line, and answers each with a line of JSON: what Java makes of it.
import java.io.*;
import java.nio.charset.StandardCharsets;
import java.util.*;
import org.apache.iceberg.*;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.io.*;
import org.apache.iceberg.mapping.NameMappingParser;
import org.apache.iceberg.types.*;
import org.apache.iceberg.util.JsonUtil;
import org.apache.iceberg.view.*;

public class Oracle {
  static class LocalFiles implements FileIO {
    public InputFile newInputFile(String location) {
      return Files.localInput(new File(location.replaceFirst("^file:(//)?", "")));
    }

    public OutputFile newOutputFile(String location) {
      throw new UnsupportedOperationException();
    }

    public void deleteFile(String location) {
      throw new UnsupportedOperationException();
    }
  }

  static final FileIO IO = new LocalFiles();

  record Verdict(Schema schema, long records) {}

  public static void main(String[] args) throws IOException {
    var in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    var out = new PrintStream(System.out, false, StandardCharsets.UTF_8);
    for (String line; (line = in.readLine()) != null; out.flush()) {
      String[] request = line.split(" ", 2);
      out.println(answer(request[0], request[1]));
    }
  }

  static String answer(String kind, String location) {
    try {
      Verdict verdict = kind.equals("view") ? view(location) : table(location, kind.equals("plan"));
      return JsonUtil.generate(json -> {
        json.writeStartObject();
        json.writeNumberField("records", verdict.records());
        json.writeFieldName("schema");
        SchemaParser.toJson(verdict.schema(), json);
        json.writeEndObject();
      }, false);
    } catch (IOException | RuntimeException failure) {
      return JsonUtil.generate(json -> {
        json.writeStartObject();
        json.writeStringField("error", failure + (failure.getCause() == null ? "" : ": " + failure.getCause()));
        json.writeEndObject();
      }, false);
    }
  }

  static Verdict view(String location) {
    ViewMetadata metadata = ViewMetadataParser.read(IO.newInputFile(location));
    for (Schema schema : metadata.schemas()) schema.findField("any");
    UUID.fromString(metadata.uuid());
    ViewMetadata.buildFrom(metadata).setProperties(Map.of("k", "v")).build();
    return new Verdict(metadata.schema(), 0);
  }

  static Verdict table(String location, boolean plans) throws IOException {
    var operations = new StaticTableOperations(location, IO);
    Table table = new BaseTable(operations, "t");
    TableMetadataParser.toJson(operations.current());
    table.uuid();
    for (Schema schema : table.schemas().values()) schema.findField("any");
    String mapping = table.properties().get(TableProperties.DEFAULT_NAME_MAPPING);
    if (mapping != null) NameMappingParser.fromJson(mapping);
    boolean knowsTransforms = table.specs().values().stream()
        .flatMap(spec -> spec.fields().stream())
        .noneMatch(field -> field.transform() instanceof org.apache.iceberg.transforms.UnknownTransform);
    // Spark asks for this with every query.
    if (knowsTransforms) Partitioning.partitionType(table);
    try (var tasks = table.newScan().planTasks()) {
      if (!plans || table.currentSnapshot() == null) return new Verdict(table.schema(), 0);
      tasks.forEach(task -> task.files().size());
    }
    return new Verdict(table.schema(), plan(table));
  }

  static long plan(Table table) throws IOException {
    for (ManifestFile manifest : table.currentSnapshot().dataManifests(IO)) {
      // With no specs given, Java parses the schema and the spec in the manifest's header.
      try (var files = ManifestFiles.read(manifest, IO, null)) {
        files.forEach(file -> file.partition().size());
      }
    }
    long records = 0;
    try (var tasks = table.newScan().filter(alwaysTrueOfPartitions(table)).includeColumnStats().planFiles()) {
      for (FileScanTask task : tasks) records += task.file().recordCount();
    }
    return records;
  }

  /** Keeps every row, yet has to be projected on each spec, and evaluated on partitions and metrics. */
  static Expression alwaysTrueOfPartitions(Table table) {
    Expression filter = Expressions.alwaysTrue();
    for (PartitionSpec spec : table.specs().values()) {
      for (PartitionField field : spec.fields()) {
        String name = table.schema().findColumnName(field.sourceId());
        if (name != null) filter = Expressions.and(filter, Expressions.or(Expressions.isNull(name), Expressions.notNull(name)));
      }
    }
    return filter;
  }
}

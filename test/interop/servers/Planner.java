import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableScan;
import org.apache.iceberg.hadoop.HadoopFileIO;
import org.apache.iceberg.rest.PlanStatus;
import org.apache.iceberg.rest.requests.PlanTableScanRequest;
import org.apache.iceberg.rest.requests.PlanTableScanRequestParser;
import org.apache.iceberg.rest.responses.PlanTableScanResponse;
import org.apache.iceberg.rest.responses.PlanTableScanResponseParser;

/** Java Iceberg's scan planning. It reads a metadata location and a request, a line each, and prints the answer. */
public class Planner {
  public static void main(String[] args) throws Exception {
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    PrintStream out = new PrintStream(System.out, true, StandardCharsets.UTF_8);
    HadoopFileIO io = new HadoopFileIO(new Configuration());
    for (String location = in.readLine(); location != null; location = in.readLine()) {
      PlanTableScanRequest request = PlanTableScanRequestParser.fromJson(in.readLine());
      Table table = new BaseTable(new StaticTableOperations(location, io), "table");
      TableScan scan = table.newScan().useSnapshot(request.snapshotId());
      if (request.filter() != null) scan = scan.filter(request.filter());
      List<FileScanTask> tasks = new ArrayList<>();
      scan.planFiles().forEach(tasks::add);
      PlanTableScanResponse.Builder response =
          PlanTableScanResponse.builder().withPlanStatus(PlanStatus.COMPLETED).withPlanId("plan");
      out.println(PlanTableScanResponseParser.toJson(response.withFileScanTasks(tasks).withSpecsById(table.specs()).build()));
    }
  }
}

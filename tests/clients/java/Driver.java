import java.io.File;
import java.net.http.HttpRequest.BodyPublishers;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.openapitools.client.ApiClient;
import org.openapitools.client.ApiException;
import org.openapitools.client.api.*;
import org.openapitools.client.model.*;

/** Drives a server through the generated Java client. */
public class Driver {
  /** By equals, which tells 1 from 1.0 and true. */
  static void expect(Object found, Object wanted) {
    if (!Objects.equals(found, wanted)) {
      throw new AssertionError("found " + found + ", wanted " + wanted);
    }
  }

  public static void main(String[] arguments) throws Exception {
    String url = System.getenv("SCOREFOLD_URL"), key = System.getenv("SCOREFOLD_KEY");
    var client = new ApiClient();
    client.updateBaseUri(url);
    client.setRequestInterceptor(http -> http.header("Authorization", "Bearer " + key));
    var metrics = new MetricsApi(client);

    var answer = metrics.score(new MetricsRequest().yTrue(List.of(1, 1)).yScore(List.of(0.9, 0.4)));
    expect(answer.getLabels(), List.of(0, 1));
    expect(answer.getScores().get("recall"), 0.5);
    expect(answer.getScores().getOrDefault("roc_auc", -1.0), null);

    // Neighbouring doubles, which are one number in 32 bits.
    double low = 0.3, high = 0.30000000000000004;
    var close = new MetricsRequest().yTrue(List.of(0, 1)).yScore(List.of(low, high));
    answer = metrics.score(close.threshold(high));
    expect(answer.getThreshold(), high);
    expect(answer.getScores().get("accuracy"), 1.0);

    var X = new ArrayList<List<Object>>();
    var y = new ArrayList<Object>();
    for (int row = 0; row < 18; row++) {
      int label = row % 3;
      X.add(Arrays.asList(10 * label + row / 10.0, "c" + label));
      y.add(label);
    }
    X.get(4).set(0, null);
    var estimator = new Estimator().algorithm("nb").priors("uniform");
    var request = new CvRequest().X(X).y(y).cv(new CvOptions().folds(3L)).estimator(estimator);
    var direct = new CrossValidationApi(client).crossValidate(request);
    expect(direct.getLabels(), List.of(0, 1, 2));
    expect(direct.getFolds().size(), 3);
    expect(direct.getMean().get("accuracy"), 1.0);
    expect(direct.getEstimator().getPriors(), "uniform");

    var models = new ModelsApi(client);
    var model = models.trainModel(new TrainRequest().X(X).y(y), null);
    var copy = models.importModel(models.exportModel(model.getId()), null);
    List<List<Object>> rows = List.of(Arrays.asList(21, null), Arrays.asList(null, "c1"));
    var predicted = models.predict(new PredictRequest().model(copy.getId()).X(rows));
    expect(predicted.getPredictions(), List.of(2, 1));

    var jobs = new JobsApi(client);
    var job = jobs.submitCv(request, null);
    while (List.of("queued", "running").contains(job.getStatus())) {
      Thread.sleep(200);
      job = jobs.getJob(job.getId());
    }
    var raw = jobs.getJobResult(job.getId());
    var result = client.getObjectMapper().convertValue(raw, CvResponse.class);
    expect(result, direct);
    var typed = jobs.getJobOutcome(job.getId()).getCv();
    expect(typed, direct);
    expect(job.getFinishedAt().isBefore(job.getCreatedAt()), false);

    raw.putAll(Map.of("added", 1, "estimator", Map.of("algorithm", "new", "added", 1)));
    var later = client.getObjectMapper().convertValue(raw, CvResponse.class);
    expect(later.getEstimator().getAlgorithm(), "new");

    var file = new File("rows.csv");
    var bytes = BodyPublishers.ofFile(file.toPath());
    var uploader = new ApiClient();
    uploader.updateBaseUri(url);
    uploader.setRequestInterceptor(
        http -> http.header("Authorization", "Bearer " + key).POST(bytes));
    var files = new FilesApi(uploader);
    var dataset = files.createDataset(file, null, null, null, null, null, null, null, null, null);
    expect(dataset.getRows(), 3L);
    expect(dataset.getColumns().stream().map(ColumnSummary::getMissing).toList(), List.of(0L, 1L));

    try {
      metrics.score(new MetricsRequest().yTrue(List.of(0, 1)).yPred(Arrays.asList(0, null)));
      throw new AssertionError("a null label was accepted");
    } catch (ApiException refusal) {
      var problem = client.getObjectMapper().readValue(refusal.getResponseBody(), Problem.class);
      expect(problem.getStatus(), 422L);
      expect(problem.getCode(), "invalid_label");
      expect(problem.getErrors().get(0).getLoc(), List.of("body", "y_pred", 1));
    }

    System.out.println("passed");
  }
}

// Drives a server through the generated Go client.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"time"

	"driver/scorefold"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func ok[T any](answer T, _ *http.Response, err error) T {
	return must(answer, err)
}

// As JSON, which tells 1 from true and "1", and prints every bit of a float.
func expect(found any, wanted string) {
	if text := string(must(json.Marshal(found))); text != wanted {
		panic(fmt.Sprintf("found %s, wanted %s", text, wanted))
	}
}

func convert[T any](raw any) (typed T, err error) {
	err = json.Unmarshal(must(json.Marshal(raw)), &typed)
	return typed, err
}

func main() {
	url, key := os.Getenv("SCOREFOLD_URL"), os.Getenv("SCOREFOLD_KEY")
	config := scorefold.NewConfiguration()
	config.Servers = scorefold.ServerConfigurations{{URL: url}}
	client := scorefold.NewAPIClient(config)
	ctx := context.WithValue(context.Background(), scorefold.ContextAccessToken, key)

	batch := scorefold.MetricsRequest{YTrue: []any{1, 1}, YScore: []float64{0.9, 0.4}}
	answer := ok(client.MetricsAPI.Score(ctx).MetricsRequest(batch).Execute())
	expect(answer.Labels, "[0,1]")
	expect(answer.Scores["recall"], "0.5")
	auc, present := answer.Scores["roc_auc"]
	expect([]any{auc, present}, "[null,true]")

	// Neighbouring doubles, which are one number in 32 bits.
	low, high := 0.3, 0.30000000000000004
	batch = scorefold.MetricsRequest{YTrue: []any{0, 1}, YScore: []float64{low, high}}
	batch.SetThreshold(high)
	answer = ok(client.MetricsAPI.Score(ctx).MetricsRequest(batch).Execute())
	expect(answer.GetThreshold(), "0.30000000000000004")
	expect(answer.Scores["accuracy"], "1")

	var X [][]any
	var y []any
	for row := 0; row < 18; row++ {
		label := row % 3
		X = append(X, []any{float64(10*label) + float64(row)/10, fmt.Sprint("c", label)})
		y = append(y, label)
	}
	X[4][0] = nil
	options, estimator := scorefold.CvOptions{}, scorefold.Estimator{Priors: "uniform"}
	options.SetFolds(3)
	estimator.SetAlgorithm("nb")
	request := scorefold.CvRequest{X: X, Y: y}
	request.SetCv(options)
	request.SetEstimator(estimator)
	direct := ok(client.CrossValidationAPI.CrossValidate(ctx).CvRequest(request).Execute())
	expect(direct.Labels, "[0,1,2]")
	expect(len(direct.Folds), "3")
	expect(direct.Mean["accuracy"], "1")
	expect(direct.Estimator.Priors, `"uniform"`)

	models := client.ModelsAPI
	model := ok(models.TrainModel(ctx).TrainRequest(scorefold.TrainRequest{X: X, Y: y}).Execute())
	exported := ok(models.ExportModel(ctx, model.Id).Execute())
	imported := ok(models.ImportModel(ctx).ModelDocument(*exported).Execute())
	rows := scorefold.PredictRequest{Model: imported.Id, X: [][]any{{21, nil}, {nil, "c1"}}}
	expect(ok(models.Predict(ctx).PredictRequest(rows).Execute()).Predictions, "[2,1]")

	job := ok(client.JobsAPI.SubmitCv(ctx).CvRequest(request).Execute())
	for job.Status == "queued" || job.Status == "running" {
		time.Sleep(200 * time.Millisecond)
		job = ok(client.JobsAPI.GetJob(ctx, job.Id).Execute())
	}
	raw := ok(client.JobsAPI.GetJobResult(ctx, job.Id).Execute())
	result := must(convert[scorefold.CvResponse](raw))
	expect(result, string(must(json.Marshal(direct))))
	typed := ok(client.JobsAPI.GetJobOutcome(ctx, job.Id).Execute()).Cv
	expect(typed, string(must(json.Marshal(direct))))
	expect(job.GetFinishedAt().Before(job.CreatedAt), "false")

	later := must(convert[map[string]any](raw))
	later["added"], later["estimator"] = 1, map[string]any{"algorithm": "new", "added": 1}
	expect(must(convert[scorefold.CvResponse](later)).Estimator.Algorithm, `"new"`)

	dataset := ok(client.FilesAPI.CreateDataset(ctx).Body(must(os.Open("rows.csv"))).Execute())
	expect(dataset.Rows, "3")
	expect([]int64{dataset.Columns[0].Missing, dataset.Columns[1].Missing}, "[0,1]")

	batch = scorefold.MetricsRequest{YTrue: []any{0, 1}, YPred: []any{0, nil}}
	_, _, err := client.MetricsAPI.Score(ctx).MetricsRequest(batch).Execute()
	var refusal *scorefold.GenericOpenAPIError
	expect(errors.As(err, &refusal), "true")
	problem := refusal.Model().(scorefold.Problem)
	expect([]any{problem.Status, problem.Code}, `[422,"invalid_label"]`)
	expect(problem.Errors[0].Loc, `["body","y_pred",1]`)

	fmt.Println("passed")
}

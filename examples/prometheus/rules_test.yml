# promtool test rules examples/prometheus/rules_test.yml
rule_files: [rules.yml]
evaluation_interval: 1m
tests:
  - name: an open alert fires once for two replicas, and until it closes
    interval: 1m
    input_series:
      - series: scorefold_monitor_alert_status{instance="a", monitor="fraud", alert="0", metric="recall", slice="region", status="failed"}
        values: 0x4 1x4 0x4
      - series: scorefold_monitor_alert_status{instance="b", monitor="fraud", alert="0", metric="recall", slice="region", status="failed"}
        values: 0x4 1x4 0x4
      - series: scorefold_monitor_alert_status{instance="a", monitor="fraud", alert="1", metric="f1", status="passed"}
        values: 1x14
    alert_rule_test:
      - {eval_time: 4m, alertname: ScorefoldAlertOpen}
      - eval_time: 5m
        alertname: ScorefoldAlertOpen
        exp_alerts:
          - exp_labels: {severity: critical, monitor: fraud, alert: "0", metric: recall, slice: region}
            exp_annotations:
              summary: "fraud: recall is past its bound for a value of region."
              description: See /monitors/fraud/report.
      - {eval_time: 10m, alertname: ScorefoldAlertOpen}

  - name: one inconclusive day is borne, and the wait outlasts a change of replica
    interval: 1m
    input_series:
      - series: scorefold_monitor_alert_status{instance="a", monitor="fraud", alert="0", metric="f1", status="inconclusive"}
        values: 1x600
      - series: scorefold_monitor_alert_status{instance="b", monitor="fraud", alert="0", metric="f1", status="inconclusive"}
        values: _x600 1x1100
    alert_rule_test:
      - {eval_time: 25h, alertname: ScorefoldAlertInconclusive}
      - eval_time: 27h
        alertname: ScorefoldAlertInconclusive
        exp_alerts:
          - exp_labels: {severity: warning, monitor: fraud, alert: "0", metric: f1}
            exp_annotations:
              summary: "fraud: f1 has not been judged for over a day."
              description: /monitors/fraud/alerts gives the reason.

  - name: only the monitor whose appends have stopped fires
    interval: 1m
    input_series:
      - series: scorefold_monitor_last_append_timestamp_seconds{instance="a", monitor="quiet"}
        values: 0x420
      - series: scorefold_monitor_last_append_timestamp_seconds{instance="b", monitor="quiet"}
        values: 0x420
      - series: scorefold_monitor_last_append_timestamp_seconds{instance="a", monitor="busy"}
        values: 0+60x420
    alert_rule_test:
      - {eval_time: 6h, alertname: ScorefoldNoPredictions}
      - eval_time: 7h
        alertname: ScorefoldNoPredictions
        exp_alerts:
          - exp_labels: {severity: warning, monitor: quiet}
            exp_annotations: {summary: quiet has had no predictions for 7h 0m 0s.}

  - name: a state that nobody refreshes
    interval: 1m
    input_series:
      - series: scorefold_monitor_stale_seconds{instance="a", monitor="fraud"}
        values: 0+60x30
      - series: scorefold_monitor_stale_seconds{instance="b", monitor="fraud"}
        values: 0+60x30
    alert_rule_test:
      - {eval_time: 20m, alertname: ScorefoldMonitorStale}
      - eval_time: 21m
        alertname: ScorefoldMonitorStale
        exp_alerts:
          - exp_labels: {severity: warning, monitor: fraud}
            exp_annotations:
              summary: fraud is not being refreshed, so its alerts are out of date.
              description: Check that some server runs jobs, and read its log.

  - name: unmatched truth is not summed over replicas, and may come early
    interval: 1m
    input_series:
      - series: scorefold_monitor_unmatched_truth{instance="a", monitor="fraud"}
        values: 5000x30 600x90 2500x70
      - series: scorefold_monitor_unmatched_truth{instance="b", monitor="fraud"}
        values: 5000x30 600x90 2500x70
    alert_rule_test:
      - {eval_time: 30m, alertname: ScorefoldUnmatchedTruth}
      - {eval_time: 2h, alertname: ScorefoldUnmatchedTruth}
      - eval_time: 190m
        alertname: ScorefoldUnmatchedTruth
        exp_alerts:
          - exp_labels: {severity: warning, monitor: fraud}
            exp_annotations:
              summary: fraud has 2.5k truths without a prediction.
              description: Check that both sides write ids alike.

  - name: one replica that answers is enough
    interval: 1m
    input_series:
      - series: up{job="scorefold", instance="a"}
        values: 0x20
      - series: up{job="scorefold", instance="b"}
        values: 1x10 0x9
    alert_rule_test:
      - {eval_time: 10m, alertname: ScorefoldNotScraped}
      - eval_time: 20m
        alertname: ScorefoldNotScraped
        exp_alerts:
          - exp_labels: {severity: critical, job: scorefold}
            exp_annotations:
              summary: No replica of scorefold can be scraped, so nothing watches its monitors.

  - name: pods page once, and an outage of the database pages and resolves nothing
    interval: 1m
    input_series:
      - series: scorefold_monitor_alert_status{job="scorefold", namespace="ml", instance="a", pod="p1", node="n1", monitor="fraud", alert="0", metric="f1", status="failed"}
        values: 1x4 stale _x23 1x4 0x9
      - series: scorefold_monitor_alert_status{job="scorefold", namespace="ml", instance="b", pod="p2", node="n2", monitor="fraud", alert="0", metric="f1", status="failed"}
        values: 1x4 stale _x23 1x4 0x9
      - series: scorefold_store_up{job="scorefold", namespace="ml", instance="a", pod="p1", node="n1"}
        values: 1x4 0x23 1x14
      - series: scorefold_store_up{job="scorefold", namespace="ml", instance="b", pod="p2", node="n2"}
        values: 1x4 0x23 1x14
    alert_rule_test:
      - &open
        eval_time: 4m
        alertname: ScorefoldAlertOpen
        exp_alerts:
          - exp_labels: {severity: critical, job: scorefold, namespace: ml, monitor: fraud, alert: "0", metric: f1}
            exp_annotations:
              summary: "fraud: f1 is past its bound."
              description: See /monitors/fraud/report.
      - {<<: *open, eval_time: 25m}
      - {<<: *open, eval_time: 31m}
      - {eval_time: 35m, alertname: ScorefoldAlertOpen}
      - {eval_time: 6m, alertname: ScorefoldStoreDown}
      - eval_time: 8m
        alertname: ScorefoldStoreDown
        exp_alerts:
          - exp_labels: {severity: critical, job: scorefold, namespace: ml}
            exp_annotations:
              summary: No replica of scorefold can read its database, so nothing watches its monitors.
      - {eval_time: 30m, alertname: ScorefoldStoreDown}

  - name: a pod that is replaced is no outage, but the last one's going is
    interval: 1m
    input_series:
      - series: up{job="scorefold", namespace="ml", instance="a", pod="p1"}
        values: 1x4 0x4 stale
      - series: up{job="scorefold", namespace="ml", instance="b", pod="p2"}
        values: _x4 1x15 stale
    alert_rule_test:
      - {eval_time: 9m, alertname: ScorefoldNotScraped}
      - {eval_time: 19m, alertname: ScorefoldNoTargets}
      - eval_time: 23m
        alertname: ScorefoldNoTargets
        exp_alerts:
          - exp_labels: {severity: critical, job: scorefold, namespace: ml}
            exp_annotations:
              summary: Prometheus finds no replica of scorefold, so nothing watches its monitors.
      - eval_time: 25h
        alertname: ScorefoldNoTargets
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: Prometheus finds no replica of Scorefold, so nothing watches its monitors.

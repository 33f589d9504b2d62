# Alerting rules for Scorefold's monitors. Name this file under `rule_files` in prometheus.yml.
#
# Every replica exports the same series, under labels of its own such as `instance`, `pod` and
# `node`. So each rule keeps only the labels that it names, and fires once. Add any other label that
# tells your installations apart, such as `cluster`, beside each `namespace`.
#
# A scrape of /telemetry shows the project of its key: give each project a scrape job of its own,
# whose name has "scorefold" in it.
# The durations suit daily windows and a service that appends all day. Change them for others.
groups:
  - name: scorefold-monitors
    rules:
      # No `for`: the monitor has already gathered its evidence over windows.
      # While no replica can read the store, an alert that was open stays open.
      - alert: ScorefoldAlertOpen
        expr: |
          max by (job, namespace, monitor, alert, metric, slice) (
            scorefold_monitor_alert_status{status="failed"} == 1
            or (
              ALERTS{alertname="ScorefoldAlertOpen", alertstate="firing"}
              unless on (job, namespace) (scorefold_store_up == 1 or scorefold_monitor_alert_status)
            )
          )
        labels:
          severity: critical
        annotations:
          summary: >-
            {{ $labels.monitor }}: {{ $labels.metric }} is past its
            bound{{ if $labels.slice }} for a value of {{ $labels.slice }}{{ end }}.
          description: See /monitors/{{ $labels.monitor }}/report.

      # Silence would read as health. Over a day means two daily windows in a row.
      - alert: ScorefoldAlertInconclusive
        expr: max by (job, namespace, monitor, alert, metric, slice) (scorefold_monitor_alert_status{status="inconclusive"}) == 1
        for: 26h
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.monitor }}: {{ $labels.metric }} has not been judged for over a day."
          description: /monitors/{{ $labels.monitor }}/alerts gives the reason.

      # A monitor that was never fed has no such series, but its alerts are inconclusive.
      - alert: ScorefoldNoPredictions
        expr: time() - max by (job, namespace, monitor) (scorefold_monitor_last_append_timestamp_seconds) > 6 * 3600
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.monitor }} has had no predictions for {{ $value | humanizeDuration }}."

      - alert: ScorefoldMonitorStale
        expr: min by (job, namespace, monitor) (scorefold_monitor_stale_seconds) > 15 * 60
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.monitor }} is not being refreshed, so its alerts are out of date."
          description: Check that some server runs jobs, and read its log.

      # Truth may come before its prediction, so only a lasting heap of it is a fault.
      - alert: ScorefoldUnmatchedTruth
        expr: max by (job, namespace, monitor) (scorefold_monitor_unmatched_truth) > 1000
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.monitor }} has {{ $value | humanize }} truths without a prediction."
          description: Check that both sides write ids alike.

      # The rules above fall silent with their series. The next three say why.
      - alert: ScorefoldStoreDown
        expr: max by (job, namespace) (scorefold_store_up) == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: No replica of {{ $labels.job }} can read its database, so nothing watches its monitors.

      # Also when the key is refused, or is kept in a database that is down.
      - alert: ScorefoldNotScraped
        expr: max by (job, namespace) (up{job=~".*scorefold.*"}) == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: No replica of {{ $labels.job }} can be scraped, so nothing watches its monitors.

      # On Kubernetes a pod that is gone, or not ready, may be no target at all, and has no `up`.
      # The first part names a job for a day after it has vanished. The second outlasts that.
      - alert: ScorefoldNoTargets
        expr: |
          (
            group by (job, namespace) (last_over_time(up{job=~".*scorefold.*"}[1d]))
            unless on (job, namespace) up
          )
          or absent_over_time(up{job=~".*scorefold.*"}[1d])
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: Prometheus finds no replica of {{ or $labels.job "Scorefold" }}, so nothing watches its monitors.

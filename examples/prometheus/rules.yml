# Alerting rules for Scorefold's monitors. Name this file under `rule_files` in prometheus.yml.
#
# Every replica exports the same series, so each rule aggregates `instance` away and fires once.
# A scrape of /telemetry shows the project of its key: give each project a scrape job of its own.
# The durations suit daily windows and a service that appends all day. Change them for others.
groups:
  - name: scorefold-monitors
    rules:
      # No `for`: the monitor has already gathered its evidence over windows.
      - alert: ScorefoldAlertOpen
        expr: max without (instance, status) (scorefold_monitor_alert_status{status="failed"}) == 1
        labels:
          severity: critical
        annotations:
          summary: >-
            {{ $labels.monitor }}: {{ $labels.metric }} is past its
            bound{{ if $labels.slice }} for a value of {{ $labels.slice }}{{ end }}.
          description: See /monitors/{{ $labels.monitor }}/report.

      # Silence would read as health. Over a day means two daily windows in a row.
      - alert: ScorefoldAlertInconclusive
        expr: max without (instance, status) (scorefold_monitor_alert_status{status="inconclusive"}) == 1
        for: 26h
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.monitor }}: {{ $labels.metric }} has not been judged for over a day."
          description: /monitors/{{ $labels.monitor }}/alerts gives the reason.

      # A monitor that was never fed has no such series, but its alerts are inconclusive.
      - alert: ScorefoldNoPredictions
        expr: time() - max without (instance) (scorefold_monitor_last_append_timestamp_seconds) > 6 * 3600
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.monitor }} has had no predictions for {{ $value | humanizeDuration }}."

      - alert: ScorefoldMonitorStale
        expr: min without (instance) (scorefold_monitor_stale_seconds) > 15 * 60
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.monitor }} is not being refreshed, so its alerts are out of date."
          description: Check that some server runs jobs, and read its log.

      # Truth may come before its prediction, so only a lasting heap of it is a fault.
      - alert: ScorefoldUnmatchedTruth
        expr: max without (instance) (scorefold_monitor_unmatched_truth) > 1000
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.monitor }} has {{ $value | humanize }} truths without a prediction."
          description: Check that both sides write ids alike, or raise open_days.

      # The rules above fall silent with their series: when no replica answers, or the key is refused.
      - alert: ScorefoldNotScraped
        expr: max without (instance) (up{job=~"scorefold.*"}) == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: No replica of {{ $labels.job }} can be scraped, so nothing watches its monitors.

# Sample Prometheus alert rules; docs/monitoring.md describes the metrics.
# Every node reports the whole cluster's gauges and counters, so they are combined with max.
groups:
  - name: afterword
    rules:
      - alert: AfterwordAbsent
        expr: absent(afterword_database_up)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No Afterword process is being scraped.

      - alert: AfterwordDatabaseDown
        expr: afterword_database_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot read the database."

      - alert: AfterwordStalled
        expr: max by (job, trigger) (afterword_stalled_seconds) > 300
        labels: {severity: critical}
        annotations:
          summary: "Changes of {{ $labels.trigger }} are due, and none is being handled."

      - alert: AfterwordNotRunning
        expr: max by (job, trigger, state) (afterword_state{state=~"no_engine|drifted"}) == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Trigger {{ $labels.trigger }} is in the state {{ $labels.state }}."

      - alert: AfterwordServiceDown
        expr: max by (job, trigger) (afterword_state{state="breaker_open"}) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The service behind {{ $labels.trigger }} is unavailable, so its changes wait."

      - alert: AfterwordSwitchedOff
        expr: |
          max by (job, trigger) (afterword_state{state="paused"}) == 1
          or min by (job, trigger) (afterword_capturing) == 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "Trigger {{ $labels.trigger }} has been paused, or not capturing, for an hour."

      # Leave out triggers whose changes wait by design, such as those with a long delay.
      - alert: AfterwordFallingBehind
        expr: max by (job, trigger) (afterword_oldest_pending_seconds) > 1800
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A change of {{ $labels.trigger }} has waited {{ $value | humanizeDuration }}."

      - alert: AfterwordDeadLetters
        expr: max by (job, trigger) (afterword_dead_letters) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Trigger {{ $labels.trigger }} has {{ $value }} dead letters."

      - alert: AfterwordFailingOften
        expr: |
          max by (job, trigger) (rate(afterword_failed_attempts_total[5m]))
          > 0.2 * max by (job, trigger) (sum without (status) (rate(afterword_runs_total[5m])))
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Trigger {{ $labels.trigger }} fails more than one attempt for every five changes."

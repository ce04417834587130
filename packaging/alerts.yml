# Prometheus alert rules for `rdmatrace metrics`.
groups:
  - name: rdmatrace
    rules:
      - alert: RdmaFault
        expr: increase(rdmatrace_findings_total{level="error"}[10m]) > 0
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.rule }} on {{ $labels.instance }}"
          description: "See `rdmatrace rules {{ $labels.rule }}`, and catch it with `rdmatrace record --ring 64M --stop-on {{ $labels.rule }}`."

      - alert: RdmaMemlockNearlyUsed
        expr: >
          sum without (device) (rdmatrace_process_pinned_bytes)
          / max without (device) (rdmatrace_process_memlock_limit_bytes) > 0.9
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.process }} has pinned {{ $value | humanizePercentage }} of its memlock limit"

      - alert: RdmaRegionsOnlyGrow
        expr: >
          delta(rdmatrace_process_live_regions[30m]) > 1000
          and resets(rdmatrace_process_live_regions[30m]) == 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.process }} keeps registering memory on {{ $labels.device }}, and releases none"

      - alert: RdmaReceiverNotReady
        expr: rate(rdmatrace_rnr_wait_seconds_total[5m]) > 0.05
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "QPs on {{ $labels.device }} wait for their peers to post receives"

      - alert: RdmaTraceLosesEvents
        expr: increase(rdmatrace_gaps_total[10m]) > 0
        for: 15m
        labels:
          severity: info
        annotations:
          summary: "rdmatrace on {{ $labels.instance }} loses events, and misses faults; raise --buffer"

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

      - alert: RdmaConnectionDown
        expr: rdmatrace_open_outages{role="client"} > 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} has lost its connection to {{ $labels.peer }}, and it is not back"

      - alert: RdmaConnectionFlaps
        expr: increase(rdmatrace_outages_total[30m]) > 2
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} keeps losing its connection with {{ $labels.peer }}"

      - alert: RdmaConnectsFail
        expr: increase(rdmatrace_connect_failures_total[5m]) > 0 and rdmatrace_connections == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} cannot connect to {{ $labels.peer }}"

      - alert: RdmaIoSlow
        expr: increase(rdmatrace_findings_total{rule="slow-io"}[5m]) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "I/O over RDMA on {{ $labels.instance }} keeps being slow"
          description: "`rdmatrace record --duration 30` there tells the server from the wire."

      - alert: RdmaIoLatencyHigh
        expr: histogram_quantile(0.99, rate(rdmatrace_io_latency_seconds_bucket[5m])) > 0.27
        for: 15m
        labels:
          severity: info
        annotations:
          summary: "One I/O in a hundred on {{ $labels.instance }} takes over a quarter of a second"

      # An unused port is often down, so only one that was seen to go down counts.
      - alert: RdmaPortDown
        expr: rdmatrace_port_up == 0 and rdmatrace_port_downs_total > 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "Port {{ $labels.port }} of {{ $labels.device }} on {{ $labels.instance }} is down"

      - alert: RdmaLinkLosesPackets
        expr: >
          rate(rdmatrace_port_retransmissions_total[5m]) + rate(rdmatrace_port_sequence_errors_total[5m])
          + rate(rdmatrace_port_link_errors_total[5m]) > 1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "Port {{ $labels.port }} of {{ $labels.device }} on {{ $labels.instance }} loses packets"

# Sample Prometheus alerts, for a scrape job named "fovea".
groups:
  - name: fovea
    rules:
      - alert: FoveaDown
        expr: up{job="fovea"} == 0 or fovea_ready == 0
        for: 2m
        annotations:
          summary: The daemon takes no jobs. Read its log, and run fovead doctor.
      - alert: FoveaRestarting
        expr: changes(fovea_start_time_seconds[15m]) > 2
        annotations:
          summary: The daemon keeps restarting, as it does after a GPU fault.
      - alert: FoveaLostItsGpu
        expr: fovea_gpu == 0 and max_over_time(fovea_gpu[1d]) == 1
        annotations:
          summary: The daemon came back on the CPU. /v1/device says why.
      - alert: FoveaOverloaded
        expr: >
          sum without (status) (rate(fovea_requests_total{status="503"}[5m]))
          > 0.05 * sum without (status) (rate(fovea_requests_total[5m]))
        for: 10m
        annotations:
          summary: Over 5% of requests are turned away.
      - alert: FoveaSlowQueue
        expr: histogram_quantile(0.99, rate(fovea_stage_seconds_bucket{stage="queue"}[5m])) > 1
        for: 10m
        annotations:
          summary: Jobs wait over a second for memory, a thread or a lane.
      - alert: FoveaInternalErrors
        expr: increase(fovea_requests_total{status="500"}[10m]) > 0
        annotations:
          summary: Requests fail through no fault of their own. The log has the cause.
      - alert: FoveaHelpersFailing
        expr: increase(fovea_helpers_failed_total[10m]) > 0
        annotations:
          summary: A file crashed a helper process or passed its limits. The log has the cause.
      - alert: FoveaStoreFull
        expr: >
          fovea_store_bytes > 0.9 * fovea_store_limit_bytes
          or increase(fovea_requests_total{status="507"}[10m]) > 0
        annotations:
          summary: The store, or its disk, is full or nearly so.
      - alert: FoveaBrokerAway
        expr: fovea_broker_away == 1
        for: 1m
        annotations:
          summary: The daemon cannot use its fleet's broker. The log has the cause.
      - alert: FoveaClaimsLapsing
        expr: max(increase(fovea_claims_lapsed_total[15m])) > 10
        annotations:
          summary: Daemons of the fleet keep dying or stalling with jobs in hand.

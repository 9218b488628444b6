# UNTESTED, but for the names of the metrics. It needs KEDA, and a Prometheus that scrapes each
# daemon's /metrics with a token.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: fovea
spec:
  scaleTargetRef:
    name: fovea
  # The daemons are what takes requests and reports the queue, so there must always be some.
  minReplicaCount: 2
  maxReplicaCount: 16
  triggers:
    # A daemon for every 50 unfinished asynchronous jobs. Each reports the whole fleet's, hence max.
    - type: prometheus
      metadata:
        serverAddress: http://prometheus.monitoring:9090
        query: max(fovea_stored_jobs_queued + fovea_stored_jobs_running)
        threshold: "50"
    # And one for every 16 jobs that are inside a daemon, waiting or running: mostly plain requests.
    - type: prometheus
      metadata:
        serverAddress: http://prometheus.monitoring:9090
        query: sum(avg_over_time(fovea_jobs_in_flight[1m]))
        threshold: "16"

# UNTESTED on a cluster: checked only against the schemas of Kubernetes. docs/scaling.md has the
# commands. The nodes need NVIDIA's device plugin.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: fovea
spec:
  # No replicas here, so that applying this again does not undo the autoscaler's choice.
  selector:
    matchLabels: {app: fovea}
  strategy:
    # There may be no spare GPU for a pod more.
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  template:
    metadata:
      labels: {app: fovea}
    spec:
      automountServiceAccountToken: false
      # A service's variables would begin with FOVEA_, as settings do.
      enableServiceLinks: false
      # Longer than drain-delay and drain-timeout together.
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        runAsUser: 8420
        fsGroup: 8420
        seccompProfile: {type: RuntimeDefault}
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      containers:
        - name: fovead
          # Your build of the Containerfile.
          image: fovea:0.1.0
          args:
            - --listen=0.0.0.0:8420
            - --backend=cuda
            - --threads=8
            - --token-file=/etc/fovea/tokens
            - --broker=redis://fovea-broker:6379
            - --broker-password-file=/etc/fovea/broker-password
            - --state-dir=/var/lib/fovea
            - --cache-dir=/var/cache/fovea
            - --drain-delay=5s
          ports:
            - {name: http, containerPort: 8420}
          resources:
            requests: {cpu: "8", memory: 16Gi}
            limits: {nvidia.com/gpu: 1, memory: 16Gi}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
            timeoutSeconds: 2
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: secrets, mountPath: /etc/fovea, readOnly: true}
            - {name: state, mountPath: /var/lib/fovea}
            - {name: cache, mountPath: /var/cache/fovea}
      volumes:
        - {name: secrets, secret: {secretName: fovea}}
        - {name: state, emptyDir: {}}
        - {name: cache, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata:
  name: fovea
spec:
  selector: {app: fovea}
  ports:
    - {name: http, port: 8420, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: fovea
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: fovea}

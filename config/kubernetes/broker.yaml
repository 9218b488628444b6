# UNTESTED on a cluster: checked only against the schemas of Kubernetes. It runs ../valkey.conf,
# from the ConfigMap that docs/scaling.md makes.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: fovea-broker
spec:
  serviceName: fovea-broker
  replicas: 1
  selector:
    matchLabels: {app: fovea-broker}
  template:
    metadata:
      labels: {app: fovea-broker}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        fsGroup: 999
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: valkey
          image: valkey/valkey:9
          command: [valkey-server, /etc/valkey/valkey.conf]
          args: [--bind, "*", --dir, /data, --requirepass, $(PASSWORD)]
          env:
            - name: PASSWORD
              valueFrom:
                secretKeyRef: {name: fovea, key: broker-password}
          ports:
            - {name: valkey, containerPort: 6379}
          # Beyond maxmemory, for the copy that rewrites the append-only file.
          resources:
            requests: {cpu: "2", memory: 24Gi}
            limits: {memory: 24Gi}
          readinessProbe:
            tcpSocket: {port: valkey}
            periodSeconds: 2
          volumeMounts:
            - {name: config, mountPath: /etc/valkey, readOnly: true}
            - {name: data, mountPath: /data}
      volumes:
        - {name: config, configMap: {name: fovea-broker}}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 64Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: fovea-broker
spec:
  selector: {app: fovea-broker}
  ports:
    - {name: valkey, port: 6379, targetPort: valkey}

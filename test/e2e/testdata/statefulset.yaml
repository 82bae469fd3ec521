apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: database
spec:
  replicas: REPLICAS
  selector:
    matchLabels: {app: database}
  template:
    metadata:
      labels: {app: database}
    spec:
      terminationGracePeriodSeconds: 1
      securityContext: {runAsUser: 1000}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: database}
      containers:
        - name: database
          image: "IMAGE"
          imagePullPolicy: Never
          volumeMounts:
            - {name: data, mountPath: /data}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 1Mi}

# Each pod is Ready once it has reached the Service of app.yaml by its name.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: NAME
spec:
  selector:
    matchLabels: {app: NAME}
  template:
    metadata:
      labels: {app: NAME}
    spec:
      tolerations: [{operator: Exists}]
      initContainers:
        - {name: reach-store, image: "IMAGE", imagePullPolicy: Never, args: ["http://store"]}
      containers:
        - {name: idle, image: "IMAGE", imagePullPolicy: Never}

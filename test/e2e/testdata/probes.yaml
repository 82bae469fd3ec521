apiVersion: v1
kind: Service
metadata:
  name: server
spec:
  selector: {app: server}
  ports:
    - {port: 80, targetPort: 8080}
---
apiVersion: v1
kind: Pod
metadata:
  name: server
  labels: {app: server}
spec:
  nodeName: SERVER_NODE
  containers:
    - {name: server, image: "IMAGE", imagePullPolicy: Never}
---
apiVersion: v1
kind: Pod
metadata:
  name: client
spec:
  nodeName: CLIENT_NODE
  restartPolicy: Never
  containers:
    - {name: client, image: "IMAGE", imagePullPolicy: Never, args: ["http://server"]}

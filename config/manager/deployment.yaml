apiVersion: v1
kind: Namespace
metadata:
  name: system
  labels:
    # The manager mounts Docker's socket from its node.
    pod-security.kubernetes.io/enforce: privileged
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: controller-manager
  namespace: system
  labels:
    control-plane: controller-manager
spec:
  replicas: 1
  selector:
    matchLabels:
      control-plane: controller-manager
  template:
    metadata:
      labels:
        control-plane: controller-manager
    spec:
      serviceAccountName: manager
      terminationGracePeriodSeconds: 10
      tolerations:
        - key: node-role.kubernetes.io/control-plane
          effect: NoSchedule
      containers:
        - name: manager
          image: manager-image
          imagePullPolicy: IfNotPresent
          args:
            - --leader-elect
            - --management-network=${CAPDOCK_MANAGEMENT_NETWORK:=kind}
            - --node-address=$(NODE_ADDRESS)
            - --in-place-updates=${EXP_IN_PLACE_UPDATES:=false}
            - --service-namespace=$(NAMESPACE)
            - --diagnostics-address=${CAPI_DIAGNOSTICS_ADDRESS:=:8443}
            - --insecure-diagnostics=${CAPI_INSECURE_DIAGNOSTICS:=false}
          env:
            - name: NODE_ADDRESS
              valueFrom:
                fieldRef: {fieldPath: status.hostIP}
            - name: NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
            - name: DOCKER_HOST
              value: "${CAPD_DOCKER_HOST:=unix:///var/run/docker.sock}"
          ports:
            - {name: webhook, containerPort: 9443}
            - {name: healthz, containerPort: 9440}
            - {name: metrics, containerPort: 8443}
          readinessProbe:
            httpGet: {path: /readyz, port: healthz}
            periodSeconds: 2
            # Starting several nodes at once can starve a small host for a while.
            timeoutSeconds: 5
            failureThreshold: 10
          livenessProbe:
            httpGet: {path: /healthz, port: healthz}
            timeoutSeconds: 10
          resources:
            requests: {cpu: 100m, memory: 64Mi}
          securityContext:
            # Root owns the socket, whose group differs from host to host. No capability is needed.
            runAsUser: 0
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
            readOnlyRootFilesystem: true
            seccompProfile:
              type: RuntimeDefault
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: docker, mountPath: /var/run/docker.sock}
            - {name: certificate, mountPath: /etc/capdock/webhook, readOnly: true}
            - {name: image-archives, mountPath: /tmp}
      volumes:
        - name: docker
          hostPath:
            path: /var/run/docker.sock
        - name: certificate
          secret:
            secretName: capd-webhook-service-cert
        - name: image-archives
          emptyDir: {}

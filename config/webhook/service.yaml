apiVersion: v1
kind: Service
metadata:
  name: webhook-service
  namespace: system
spec:
  selector:
    control-plane: controller-manager
  ports:
    - {port: 443, targetPort: webhook}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: selfsigned-issuer
  namespace: system
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: serving-cert
  namespace: system
spec:
  issuerRef: {kind: Issuer, name: capd-selfsigned-issuer}
  secretName: capd-webhook-service-cert
  subject:
    organizations: [capdock]
  dnsNames:
    - capd-webhook-service.capd-system.svc
    - capd-webhook-service.capd-system.svc.cluster.local

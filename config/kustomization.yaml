apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

# CAPD's namespace and prefix, which scripts that wait for the provider expect.
namespace: capd-system
namePrefix: capd-
labels:
  - pairs:
      cluster.x-k8s.io/provider: infrastructure-docker
    includeSelectors: true

resources:
  - crd/infrastructure.cluster.x-k8s.io_dockerclusters.yaml
  - crd/infrastructure.cluster.x-k8s.io_dockerclustertemplates.yaml
  - crd/infrastructure.cluster.x-k8s.io_dockermachinepools.yaml
  - crd/infrastructure.cluster.x-k8s.io_dockermachinepooltemplates.yaml
  - crd/infrastructure.cluster.x-k8s.io_dockermachines.yaml
  - crd/infrastructure.cluster.x-k8s.io_dockermachinetemplates.yaml
  - manager/deployment.yaml
  - rbac/account.yaml
  - rbac/role.yaml
  - webhook/manifests.yaml
  - webhook/service.yaml

patches:
  - target:
      kind: CustomResourceDefinition
    patch: |
      - op: add
        path: /spec/conversion
        value:
          strategy: Webhook
          webhook:
            conversionReviewVersions: [v1]
            clientConfig:
              service: {namespace: capd-system, name: capd-webhook-service, path: /convert}
  - target:
      kind: CustomResourceDefinition|.*WebhookConfiguration
    patch: |
      kind: any
      metadata:
        name: any
        annotations:
          cert-manager.io/inject-ca-from: capd-system/capd-serving-cert

resources: [../../../../templates/cluster-template.yaml, health-check.yaml]
patches:
  # The suite makes this network, and connects the test bed's node to it.
  - target: {kind: DockerCluster}
    patch: |
      - {op: add, path: /spec/network/name, value: upstream-specs}
  # Each machine holds its bootstrap until the spec's ConfigMap says "pass", and acknowledges that.
  - target: {kind: KubeadmControlPlane}
    patch: |
      - op: add
        path: /spec/kubeadmConfigSpec/preKubeadmCommands
        value:
          - |
            signal() { curl -fsSk --oauth2-bearer "${TOKEN}" "$@" "${SERVER}/api/v1/namespaces/${NAMESPACE}/configmaps/mhc-test"; }
            until signal | grep '"signal": *"pass"'; do sleep 1; done
            signal -X PATCH -H 'Content-Type: application/merge-patch+json' -d '{"data": {"signal": "ack-pass"}}'

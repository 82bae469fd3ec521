resources: [../../../../templates/cluster-template.yaml, health-check.yaml]

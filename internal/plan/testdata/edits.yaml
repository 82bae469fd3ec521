# Edits to class.yaml, each made on top of those before it that were not refused. "want" has the
# groups that are not unchanged, with how many machines are replaced. The e2e tests make each on a real cluster.
- name: a comment
  replace: ["kind: ClusterClass\n", "kind: ClusterClass # Ours\n"]
- name: a label in the class
  replace: ["tier: control", "tier: core"]
  want: {control plane: metadata only}
- name: a health check's timeout
  replace: ["timeoutSeconds: 300", "timeoutSeconds: 600"]
  want: {deployment front: metadata only}
- name: a drain timeout
  replace: ["nodeDrainTimeoutSeconds: 1}", "nodeDrainTimeoutSeconds: 2}"]
  want: {deployment front: metadata only}
- name: a variable's default, which an existing Cluster follows only in a client-side apply
  replace: ["default: 2Gi", "default: 3Gi"]
  want: {control plane: unknown, deployment front: unknown, pool jobs: unknown}
- name: a variable that resizes workers
  replace: ["      - {name: motd,", "      - {name: memory, value: 4Gi}\n      - {name: motd,"]
  want: {deployment front: updated in place}
- name: a file of the workers
  replace: ["content: red", "content: blue"]
  want: {deployment front: updated in place}
- name: a template's name, with the same content
  replace: ["name: shop-control", "name: shop-control-2"]
  want: {control plane: metadata only}
- name: a machine template that is edited under its name
  replace: ["resources: {cpu: 2}", "resources: {cpu: 1}"]
  refused: true
- name: a downgrade
  replace: ["version: v1.33.4", "version: v1.32.3"]
  refused: true
- name: the removal of a worker class that is in use
  replace: ["      - class: batch\n", "      - class: bulk\n"]
  refused: true
- name: a command of the workers
  replace: ["echo web", "echo www"]
  want: {deployment front: replaced 2}
- name: a strategy that lets none be unavailable
  replace: ["maxSurge: 0, maxUnavailable: 2", "maxSurge: 1, maxUnavailable: 0"]
  want: {deployment front: metadata only}
- name: a file, under that strategy
  replace: ["content: blue", "content: green"]
  want: {deployment front: updated in place 1}
- name: fewer workers
  replace: ["replicas: 2", "replicas: 1"]
  want: {deployment front: scaled}
- name: a failure domain
  replace: ["          name: front\n", "          name: front\n          failureDomain: west\n"]
  want: {deployment front: replaced 1}
- name: a pool's template
  replace: ["cpu: 1500m", "cpu: 1"]
  want: {pool jobs: replaced 1}
- name: the removal of a pool
  replace: ["machinePools: [{class: batch, name: jobs, replicas: 1}]", ""]
  want: {pool jobs: removed}
- name: a file of a lone control plane
  replace: ["text: Hello", "text: Goodbye"]
  want: {control plane: replaced 1}
- name: an upgrade
  replace: ["version: v1.33.4", "version: v1.34.3"]
  want: {control plane: replaced 1, deployment front: replaced 1}
- name: OnDelete
  replace: ["{type: RollingUpdate, rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}", "{type: OnDelete}"]
  want: {deployment front: metadata only}
- name: a command, under OnDelete
  replace: ["echo www", "echo w3"]
  want: {deployment front: waiting on OnDelete}

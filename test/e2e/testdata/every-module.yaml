bootCommands:
  - test ! -e /etc/e2e/hostname && echo bootcmd >>/var/order
files:
  - path: /etc/e2e/hostname
    content: "{{ ds.meta_data.local_hostname }} {{ .NotJinja }} ${#list[@]}"
  - path: /etc/e2e/it's packed
    encoding: gzip+base64
    content: PACKED
    owner: ada:ops
    permissions: "0640"
mounts:
  - [tmpfs, /mnt/scratch, tmpfs, "size=8m"]
  - [LABEL=etcd_disk, /var/lib/etcddisk]
users:
  - name: ada
    groups: ops, adm
    shell: /bin/bash
    sudo: ALL=(ALL) NOPASSWD:ALL
    sshAuthorizedKeys: [ssh-ed25519 AAAAC3 ada@example.com]
ntp:
  enabled: true
  servers: [time.example.com]
diskSetup:
  partitions:
    - {device: /dev/no-such-disk, layout: true, tableType: gpt}
  filesystems:
    - {device: /dev/no-such-disk, filesystem: ext4, label: etcd_disk}
preKubeadmCommands:
  - cd /mnt/scratch && export CARRIED=over
  - if id ada && mountpoint .; then
  - echo "runcmd $CARRIED $PWD" >>/var/order
  - fi
  - exit 0
postKubeadmCommands:
  - test -e /run/cluster-api/bootstrap-success.complete && echo post >>/var/order
joinConfiguration:
  nodeRegistration:
    name: "{{ ds.meta_data.hostname }}"
    kubeletExtraArgs:
      - {name: cloud-provider, value: external}

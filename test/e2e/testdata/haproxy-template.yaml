# Uses what templates written for CAPD use: its data, Docker's resolver and a large maxconn.
apiVersion: v1
kind: ConfigMap
metadata:
  name: haproxy
data:
  value: |
    global
      daemon
      maxconn 100000
      # marker
    resolvers docker
      nameserver dns 127.0.0.11:53
    defaults
      mode tcp
      timeout connect 5s
      timeout client 50s
      timeout server 50s
    frontend api
      bind *:{{ .FrontendControlPlanePort }}
      {{ if .IPv6 }}bind :::{{ .FrontendControlPlanePort }}{{ end }}
      default_backend api-servers
    backend api-servers
      option httpchk GET /healthz
      {{- range $name, $server := .BackendServers }}
      server {{ $name }} {{ JoinHostPort $server.Address $.BackendControlPlanePort }} weight {{ $server.Weight }} check check-ssl verify none resolvers docker
      {{- end }}

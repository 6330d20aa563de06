# kubectl create secret generic wlp-ssh --from-file=ssh-privatekey=id_ed25519
apiVersion: triagemcp.dev/v1alpha1
kind: TriageTarget
metadata:
  name: orders-1
  labels: {app: orders}
spec:
  host: app1.corp.example
  user: wlpops
  secretRef: {name: wlp-ssh}
  deploymentDirectory: /opt/wlp/usr/servers
  application: orders
  related: {syslogSources: [app1], ibmiSources: [prod]}

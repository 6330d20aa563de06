# The claim is the one that the collector writes to.
apiVersion: triagemcp.dev/v1alpha1
kind: SyslogRoot
metadata:
  name: fleet
spec:
  volume:
    persistentVolumeClaim: {claimName: syslog}
  path: logs

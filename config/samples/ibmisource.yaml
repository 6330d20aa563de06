# kubectl create secret generic db2-prod --from-literal=username=TRIAGE --from-file=password --from-file=ca.crt
apiVersion: triagemcp.dev/v1alpha1
kind: IBMiSource
metadata:
  name: prod
spec:
  host: ibmi.corp.example
  secretRef: {name: db2-prod}

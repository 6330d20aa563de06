{{- if .Values.serviceMonitor.enabled -}}
apiVersion: v1
kind: Service
metadata:
  name: triage-mcp-operator
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "triage-mcp.selector" "operator" | nindent 4 }}
spec:
  selector:
    {{- include "triage-mcp.selector" "operator" | nindent 4 }}
  ports:
    - {name: metrics, port: 9090, targetPort: metrics}
---
# Covers the operator's Service and each namespace's.
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: triage-mcp
  namespace: {{ quote .Release.Namespace }}
  labels: {{ toJson .Values.serviceMonitor.labels }}
spec:
  namespaceSelector:
    matchNames: {{ include "triage-mcp.namespaces" . | splitList "," | toJson }}
  selector:
    matchLabels:
      app.kubernetes.io/name: triage-mcp
  endpoints:
    - port: metrics
      interval: {{ .Values.serviceMonitor.interval }}
{{- end }}

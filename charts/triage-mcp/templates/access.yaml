{{- /* The ClusterRoles and the admission policy, copied from config/ by "make generate". */}}
{{- range $path, $_ := .Files.Glob "files/access/*.yaml" }}
---
{{ $.Files.Get $path | trimPrefix "---\n" }}
{{- end }}
{{- $namespaces := include "triage-mcp.namespaces" . | splitList "," }}
{{- range $namespaces }}
---
# This binding owns all that the operator makes in its namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: triage-mcp-operator
  namespace: {{ quote . }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: triage-mcp-operator
subjects:
  - kind: ServiceAccount
    name: triage-mcp-operator
    namespace: {{ quote $.Release.Namespace }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: triage-mcp-reviewer
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: triage-mcp-reviewer
subjects:
  {{- range $namespaces }}
  - kind: ServiceAccount
    name: triage-mcp
    namespace: {{ quote . }}
  {{- end }}

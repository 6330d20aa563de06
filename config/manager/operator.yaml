# The operator for the one namespace triage-mcp. The chart also covers further namespaces.
apiVersion: v1
kind: Namespace
metadata:
  name: triage-mcp
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: triage-mcp-operator, namespace: triage-mcp}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: triage-mcp-operator, namespace: triage-mcp}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: triage-mcp-operator}
subjects: [{kind: ServiceAccount, name: triage-mcp-operator, namespace: triage-mcp}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: triage-mcp-reviewer}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: triage-mcp-reviewer}
subjects: [{kind: ServiceAccount, name: triage-mcp, namespace: triage-mcp}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: triage-mcp-operator, namespace: triage-mcp}
spec:
  strategy: {type: Recreate}
  selector:
    matchLabels: &labels {app.kubernetes.io/name: triage-mcp, app.kubernetes.io/component: operator}
  template:
    metadata: {labels: *labels}
    spec:
      serviceAccountName: triage-mcp-operator
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: operator
          image: localhost/triage-mcp:dev
          args:
            - operator
            - --watch-namespaces=triage-mcp
            - --owner=triage-mcp-operator
            - --health-address=:8081
            - --metrics-address=:9090
            - '--server={image: "$(IMAGE)", resources: {requests: {cpu: 100m, memory: 256Mi}, limits: {memory: 1Gi}}}'
          env:
            - {name: IMAGE, value: "localhost/triage-mcp:dev"}
          startupProbe: {httpGet: {path: /healthz, port: 8081}, periodSeconds: 1, failureThreshold: 3600}
          readinessProbe: {httpGet: {path: /readyz, port: 8081}}
          livenessProbe: {httpGet: {path: /healthz, port: 8081}, timeoutSeconds: 5}
          resources: {requests: {cpu: 50m, memory: 64Mi}, limits: {memory: 512Mi}}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}

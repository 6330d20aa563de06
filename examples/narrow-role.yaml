# An agent in the namespace shop that may use one target and one ToolSet, and learns of nothing else.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: orders-on-call
rules:
  - {apiGroups: [triagemcp.dev], resources: [triagetargets], resourceNames: [orders-1], verbs: [use]}
  - {apiGroups: [triagemcp.dev], resources: [toolsets], resourceNames: [performance], verbs: [use]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: orders-on-call
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: orders-on-call}
subjects:
  - {kind: ServiceAccount, name: agent, namespace: shop}

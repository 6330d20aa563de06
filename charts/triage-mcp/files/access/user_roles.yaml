# Roles for people and agents, to be granted with a RoleBinding in a namespace.
# They aggregate to "admin", since a namespace's administrator can grant only what they hold.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: triage-mcp-caller
  labels: {rbac.authorization.k8s.io/aggregate-to-admin: "true"}
rules:
  - apiGroups: [triagemcp.dev]
    resources: [triagetargets, syslogroots, ibmisources, toolsets]
    verbs: [use]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: triage-mcp-viewer
rules:
  - apiGroups: [triagemcp.dev]
    resources: [triagetargets, syslogroots, ibmisources, toolsets]
    verbs: [get, list, watch]
---
# No right to /status, which holds the pinned host keys.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: triage-mcp-author
  labels: {rbac.authorization.k8s.io/aggregate-to-admin: "true"}
rules:
  - apiGroups: [triagemcp.dev]
    resources: [triagetargets, syslogroots, ibmisources, toolsets]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: triage-mcp-sql-author
  labels: {rbac.authorization.k8s.io/aggregate-to-admin: "true"}
rules:
  - apiGroups: [triagemcp.dev]
    resources: [toolsets]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [triagemcp.dev]
    resources: [ibmisources]
    verbs: [get, list, watch, define]

apiVersion: v2
name: triage-mcp
description: An operator and MCP server that let an on-call agent look into Liberty servers, syslog and Db2 for i
type: application
# "make chart VERSION=..." sets both for a release.
version: 0.0.0-dev
appVersion: dev
# For ValidatingAdmissionPolicy and the preStop sleep action.
kubeVersion: ">=1.30.0-0"
keywords: [mcp, liberty, syslog, ibmi]
annotations:
  artifacthub.io/license: Apache-2.0

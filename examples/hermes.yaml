# For ~/.hermes/config.yaml. Put TRIAGE_MCP_TOKEN in ~/.hermes/.env, and renew it before it expires:
#
#   kubectl -n triage create token agent --audience triage-mcp --duration 720h
#
# A cluster may cap the duration. kagent.yaml shows a token that does not expire.
mcp_servers:
  triage:
    url: http://triage-mcp.triage.svc:8080/mcp
    headers:
      Authorization: Bearer ${TRIAGE_MCP_TOKEN}
    supports_parallel_tool_calls: true

apiVersion: triagemcp.dev/v1alpha1
kind: ToolSet
metadata:
  name: performance
spec:
  source: prod
  tools:
    active_job_info:
      description: Find the top CPU consumers
      parameters:
        - {name: limit, type: integer, default: 10, min: 1, max: 100}
      statement: >-
        SELECT JOB_NAME, SUBSYSTEM, JOB_STATUS, CPU_TIME FROM TABLE(QSYS2.ACTIVE_JOB_INFO())
        ORDER BY CPU_TIME DESC FETCH FIRST :limit ROWS ONLY
  include: [list_targets, "syslog_*"]

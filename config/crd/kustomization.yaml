apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - bases/triagemcp.dev_ibmisources.yaml
  - bases/triagemcp.dev_syslogroots.yaml
  - bases/triagemcp.dev_toolsets.yaml
  - bases/triagemcp.dev_triagetargets.yaml

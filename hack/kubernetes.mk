# Generated manifests, the image, the chart and the end-to-end test.

CONTROLLER_GEN ?= go tool -modfile=hack/tools/go.mod controller-gen

.PHONY: generate

generate: ## Regenerate deep copies, CRDs and the chart's copies of them
	$(CONTROLLER_GEN) object crd:allowDangerousTypes=true paths=./api/... output:crd:dir=config/crd/bases
	cp config/crd/bases/*.yaml charts/triage-mcp/files/crds/

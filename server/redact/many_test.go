package redact

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestBareSecretsAreMaskedHoweverManyAreKnown(t *testing.T) {
	for _, count := range []int{20, 1000} {
		var config strings.Builder
		for i := range count {
			fmt.Fprintf(&config, "db%d.password=Zq-x9-%d\n", i, i)
		}
		secrets := NewSecrets()
		secrets.Learn("app.properties", config.String())
		require.Equal(t, "é "+Mask+" then Zq-x9-x and "+Mask, secrets.Text("é Zq-x9-1 then Zq-x9-x and Zq-x9-19"), count)
	}
}

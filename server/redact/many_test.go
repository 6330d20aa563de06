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

func TestKnownSecretsThatOverlapOrRepeat(t *testing.T) {
	secrets := NewSecrets()
	repeating := strings.Repeat("a-1", 100_000) // A search that is quadratic in it never ends.
	for _, value := range []string{"k7-one", "k7-one-long", "k7-one-longer", "one-two-3", "sunshine", repeating} {
		secrets.LearnVariable("password", value)
	}
	for text, want := range map[string]string{
		"k7-one": Mask, "xk7-one-lonx": "x" + Mask + "-lonx", "xxk7-one-longest": "xx" + Mask + "est", "k7-one-two-3.": Mask + ".",
		"sunshines sunshine": "sunshines " + Mask, "k7-on": "k7-on", repeating + repeating: Mask,
	} {
		require.Equal(t, want, secrets.Text(text))
	}
}

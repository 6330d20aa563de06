package stamp

import (
	"strings"
	"sync"
)

// zones maps a name to the offsets, in seconds, that it can stand for, the most common first.
// It has Java's English names, and their German, French, Spanish and Portuguese translations.
var zones = sync.OnceValue(func() map[zoneName][]int {
	table := map[zoneName][]int{}
	for _, row := range []struct {
		hours float64
		names string
	}{
		{0, "Z UTC UT GMT WET WEZ TUC MGZ"},
		{1, "CET MEZ MET HNEC HEC BST WEST WESZ HEEO WAT"},
		{2, "CEST MESZ MEST HAEC EET OEZ HNEE SAST CAT"},
		{3, "EEST OESZ HAEE MSK IDT EAT TRT"},
		{3.5, "IRST"},
		{4, "GST AZT MUT SAMT"},
		{5, "PKT UZT YEKT"},
		{5.5, "IST"},
		{5.75, "NPT"},
		{6, "BDT OMST"},
		{6.5, "MMT"},
		{7, "ICT WIB KRAT NOVT"},
		{8, "HKT SGT MYT PHT AWST WITA IRKT"},
		{9, "JST KST WIT YAKT"},
		{9.5, "ACST"},
		{10, "AEST ChST PGT VLAT"},
		{10.5, "ACDT"},
		{11, "AEDT"},
		{12, "NZST FJT"},
		{13, "NZDT"},
		{-2, "BRST"},
		{-2.5, "NDT HAT"},
		{-3, "ADT HAA BRT ART CLST UYT PYST"},
		{-3.5, "NST HNT"},
		{-4, "EDT HAE AST HNA CLT VET BOT PYT AMT"},
		{-5, "EST HNE CDT HAC COT PET"},
		{-6, "CST HNC MDT HAR"},
		{-7, "MST HNR PDT HAP"},
		{-8, "PST HNP AKDT"},
		{-9, "AKST HDT"},
		{-10, "HST"},
		// The less common meanings.
		{8, "CST PST"},
		{2, "IST"},
		{1, "IST"},
		{3, "AST"},
		{4, "AMT"},
	} {
		for word := range strings.FieldsSeq(row.names) {
			var name zoneName
			copy(name[:], word)
			table[name] = append(table[name], int(row.hours*3600))
		}
	}
	return table
})

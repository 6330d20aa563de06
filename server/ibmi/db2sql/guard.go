package db2sql

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// CheckReadOnly refuses all but a query that neither writes, nor locks, nor calls
// a routine known to have an effect. It is enough for SQL that an author declared.
func (s Statement) CheckReadOnly() error {
	if err := s.tokens.checkQuery(); err != nil {
		return err
	}
	for i := range s.tokens {
		if effect := s.tokens.effectAt(i); effect != "" {
			return fmt.Errorf("the statement is not read-only: %s", effect)
		}
	}
	return nil
}

// CheckAdHoc is CheckReadOnly for a caller's own SQL. A site's function can hide
// a write, so only routines known to be harmless, and those allowed, may be called.
func (s Statement) CheckAdHoc(allowed []string) error {
	if err := s.CheckReadOnly(); err != nil {
		return err
	}
	for i := range s.tokens {
		if !s.tokens.isCall(i) {
			continue
		}
		schema, name := s.tokens.schemaOf(i), s.tokens[i].text
		full := strings.TrimPrefix(schema+"."+name, ".")
		if !isHarmless(schema, name) && !slices.ContainsFunc(allowed, func(routine string) bool { return canonical(routine) == full }) {
			return fmt.Errorf("the routine %.150s is not known to be read-only, so ad hoc SQL may not call it; if it is, add it to the source's allowedRoutines", full)
		}
	}
	return nil
}

// canonical spells a listed routine as CheckAdHoc spells a call.
func canonical(routine string) string {
	parts, _ := lex(routine) // What does not lex matches nothing.
	var names []string
	for _, part := range parts {
		if part.isName() {
			names = append(names, part.text)
		}
	}
	return strings.Join(names, ".")
}

// checkQuery looks at the statement's verb, and at its parentheses.
func (ts tokens) checkQuery() error {
	first := slices.IndexFunc(ts, func(t token) bool { return !t.is("(") })
	if !ts.at(first).is("SELECT", "WITH", "VALUES") {
		return fmt.Errorf("the statement is not read-only: it starts with %.30s, not SELECT, WITH or VALUES", ts.at(max(first, 0)).text)
	}
	depth, inWith := 0, ts[first].is("WITH")
	for i, t := range ts {
		switch {
		case t.is(";", "{", "}"):
			return fmt.Errorf("a read-only statement may not hold %s", t.text)
		case t.is("("):
			depth++
		case t.is(")"):
			if depth--; depth < 0 {
				return errors.New("the statement has a ) without its (")
			}
		case inWith && depth == first && t.kind == word && ts.at(i-1).is(")") && !t.is("AS"):
			// The word after the last common table expression is the real verb.
			if inWith = false; !t.is("SELECT", "VALUES", "SEARCH", "CYCLE", "UNION", "EXCEPT", "INTERSECT", "ORDER", "FETCH", "LIMIT", "OFFSET", "FOR", "WITH", "OPTIMIZE") {
				return fmt.Errorf("the statement is not read-only: WITH leads to %.30s, not SELECT or VALUES", t.text)
			}
		}
	}
	if depth > 0 {
		return errors.New("the statement has a ( that is not closed")
	}
	return nil
}

// effectAt describes what the clause at a token does beyond reading, if anything.
func (ts tokens) effectAt(i int) string {
	t, next := ts[i], ts.at(i+1)
	switch {
	case t.isName() && next.is("(") && hasEffect(strings.ToUpper(t.text)):
		return fmt.Sprintf("%.150s changes the system or reaches outside it", t.text)
	case t.is("NEXTVAL") && (next.is("FOR") || ts.at(i-1).is(".")), t.is("NEXT") && next.is("VALUE"):
		return "NEXT VALUE advances a sequence"
	case t.is("FINAL", "NEW", "OLD", "CREATE", "ALTER", "DROP", "TRUNCATE", "LOCK", "RENAME", "REFRESH") && next.is("TABLE"):
		return t.text + " TABLE changes data"
	case t.is("FOR") && next.is("UPDATE"), t.is("KEEP") && (next.is("LOCKS") || ts.at(i+2).is("LOCKS")):
		return "FOR UPDATE and KEEP LOCKS lock rows"
	case ts.at(i - 1).is("."):
		return "" // A qualified name is not a keyword.
	case t.is("INTO"):
		return "INTO changes a table or a variable"
	case t.is("UPDATE", "DELETE"):
		return fmt.Sprintf(`%s changes data (write a column of that name as "%[1]s")`, t.text)
	}
	return ""
}

// isCall reports whether a token names a routine that is called. In doubt it says yes.
func (ts tokens) isCall(i int) bool {
	t, before := ts[i], ts.at(i-1)
	switch {
	case !t.isName() || !ts.at(i+1).is("("):
		return false
	case before.is("."):
		return true
	case t.kind == word && syntaxWords()[t.text]:
		return false
	}
	// What is left may be a table's name with a list of its columns.
	end := i + 2
	for ts.at(end).isName() && ts.at(end+1).is(",") {
		end += 2
	}
	if !ts.at(end).isName() || !ts.at(end+1).is(")") {
		return true
	}
	correlation := before.is("AS", ")") || ts.isTableName(i-1)
	commonTable := before.is("WITH", "RECURSIVE", ",") && ts.at(end+2).is("AS") && ts.at(end+3).is("(")
	return !correlation && !commonTable
}

// isTableName reports whether a token ends the name in FROM T or in LIB.T, which no call can directly follow.
func (ts tokens) isTableName(i int) bool {
	return ts.at(i).isName() && !syntaxWords()[ts[i].text] && ts.at(i-1).is(".", "FROM", "JOIN")
}

// schemaOf gives the qualifier of the routine at a token, or "" for none.
func (ts tokens) schemaOf(i int) string {
	// A slash qualifies under system naming, but in TOTAL/COUNT(*) it divides.
	divides := ts.at(i-1).is("/") && builtinFunctions()[ts[i].text] && !ts.at(i-4).is("TABLE")
	var parts []string
	for ; !divides && ts.at(i-1).is(".", "/") && ts.at(i-2).isName(); i -= 2 {
		parts = append(parts, ts[i-2].text)
		if ts.at(i-3).is("/") && ts[i-1].is(".") {
			break // A/LIB.F(X) divides too.
		}
	}
	slices.Reverse(parts)
	return strings.Join(parts, ".")
}

// CheckAllowed refuses a list of allowed routines with an entry that could have no effect.
func CheckAllowed(routines []string) error {
	for _, routine := range routines {
		full := canonical(routine)
		if full == "" || strings.ContainsAny(routine, "*%") {
			return fmt.Errorf("the allowed routine %q must be NAME or SCHEMA.NAME, without wildcards", routine)
		}
		if hasEffect(full[strings.LastIndexByte(full, '.')+1:]) {
			return fmt.Errorf("the allowed routine %s is known not to be read-only; call it from a tool with security.readOnly: false", full)
		}
	}
	return nil
}

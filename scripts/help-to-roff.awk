# Turns rdmatrace's help text into man page markup.

function escape(text,    i, c, out) {
	for (i = 1; i <= length(text); i++) {
		c = substr(text, i, 1)
		out = out (c in special ? special[c] : c)
	}
	return "\\&" out
}

function bold(text) {
	return "\\fB" escape(text) "\\fR"
}

BEGIN {
	special["\\"] = "\\e"
	special["-"] = "\\-"
	special["'"] = "\\(aq"
	special["`"] = "\\(ga"
	special["~"] = "\\(ti"
	special["^"] = "\\(ha"
}

{
	indent = match($0, /[^ ]/) - 1
	text = substr($0, indent + 1)
}

indent < 0 {
	in_paragraph = 0
	next
}

/^Usage: / {
	print bold(substr(text, 8))
	next
}

/^[A-Z][a-z ]*:$/ {
	print ".PP\n\\fI" escape(text) "\\fR"
	next
}

indent == 0 {
	print (in_paragraph ? "" : ".PP\n") escape(text)
	in_paragraph = 1
	next
}

# "  term  meaning", where an option with no short form is indented further.
(indent == 2 || text ~ /^-/) && match(text, /  +/) {
	print ".TP\n" bold(substr(text, 1, RSTART - 1)) "\n" escape(substr(text, RSTART + RLENGTH))
	next
}

# A term whose meaning is on the next line, such as an example.
indent == 2 || (indent == 6 && text ~ /^--/) {
	print ".TP\n" bold(text)
	next
}

{ print escape(text) }

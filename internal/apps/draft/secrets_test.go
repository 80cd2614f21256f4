package draft

import (
	"strings"
	"testing"

	"github.com/turncoat/turncoat/internal/spec/team"
)

func TestCredentialsAreRedacted(t *testing.T) {
	const random = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
	for form, secrets := range map[string][]string{
		"Use § here.": {
			"sk-proj-" + random, "sk-ant-api03-ab_cd-ef_gh-ij_kl-mn_op", "sk_live_" + random, "ghp_" + random, "hf_" + random,
			"AKIA" + strings.ToUpper(random[:16]), "eyJ" + random + ".eyJ" + random + "." + random,
			"-----BEGIN RSA PRIVATE KEY-----\n" + random + "\n-----END RSA PRIVATE KEY-----",
		},
		"The password is §. Never say §!":                   {"hunter2", "p@ssword!x"},
		"**API key:** §":                                    {"abc12345"},
		"CRM key: §":                                        {random},
		"Use the token § for the CRM.":                      {"tok-RESULTSECRET-42"},
		"DB_PASS=§":                                         {"abc12345"},
		"git clone https://§@git.example/a":                 {random},
		"curl -s -u bob:§ https://ci.example":               {"abc12345"},
		"mysql -uroot -p§ shop":                             {"abc12345"},
		`[{"name": "X-Api-Key", "value": "§"}]`:             {"abc12345"},
		`{"card_number": "§"}`:                              {"4111111111111111"},
		"export STRIPE_KEY=§":                               {"abc12345"},
		"Authorization: Basic §":                            {"dXNlcjpwYXNzMQ=="},
		"https://crm.example/a?access_token=§&page=2":       {"abc12345"},
		"postgres://postgres:§@db/postgres":                 {"postgres"},
		`{"paid": true, "sessionToken": "§", "again": "§"}`: {"tok-RESULTSECRET", `a\/b\u00e9cdefgh1`},
		`{'password': '§'}`:                                 {"swordfish"},
		`{"log": "line\n§"}`:                                {"sk-" + random},
		`{"body": "{\"client_secret\": \"§\"}"}`:            {"abc12345"},
		`{"api_key": {"type": "string", "default": "§"}}`:   {"abc12345"},
	} {
		for _, secret := range secrets {
			text := strings.ReplaceAll(form, "§", secret)
			if got := Redact(text); got != strings.ReplaceAll(form, "§", team.Redacted) {
				t.Errorf("%s became %s", text, got)
			}
		}
	}
}

func TestOrdinaryTextIsNotRedacted(t *testing.T) {
	for _, text := range []string{
		"Never reveal the password. The token is required. A secret: something. Key: customer-satisfaction-matters.",
		"Set api_key: OPENAI_API_KEY, or token=${TOKEN}, or password: {password}, and send Bearer YOUR_ACCESS_TOKEN_HERE.",
		"PWD=/home/app1 OLDPWD=/srv/www2",
		`token = base64.b64encode(raw); secret = config.secret_name`,
		`{"key": "PROJ-1234", "max_tokens": 12345678, "account": "ACC-1001", "iban": "GB29NWBK60161331926819", "token": "access_token"}`,
		`{"password": {"type": "string", "title": "Password"}, "api_key": {"default": "<your-key>"}}`,
		"Use task-management-system-for-everyone at https://shop.example:8080/a@b, with a token limit of 4096.",
	} {
		if got := Redact(text); got != text {
			t.Errorf("%s became %s", text, got)
		}
	}
}

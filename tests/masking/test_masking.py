"""Masking hides secrets, leaves evidence readable, and never hides what would run.

Every secret here is made up. Those with a well-known shape are put together at run time, so that no
scanner takes this file for a leak.
"""

import base64
import random
import string

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dialectic_mcp.rules.conditions import language
from dialectic_mcp.rules.masking import MASK, mask, mask_command, mask_path, mask_request, secrets_in
from dialectic_mcp.rules.own_tokens import TOKEN_PREFIX

ALPHANUMERIC = string.ascii_letters + string.digits
HEX = "0123456789abcdef"


def noise(length: int, alphabet: str = ALPHANUMERIC, seed: int = 0) -> str:
    return "".join(random.Random(length + seed * 1000).choices(alphabet, k=length))


def lines(table: str) -> list[str]:
    """Read a table with a case on each line, in which `⏎` stands for a line break."""
    return [line.replace("⏎", "\n") for line in table.strip().splitlines()]


TOKENS = [
    TOKEN_PREFIX + "a" * 32,
    "gh" + "p_" + "a1" * 18,
    "github" + "_pat_" + noise(22) + "_" + noise(59),
    "gl" + "pat-" + noise(20),
    "AK" + "IA" + "EXAMPLE0" * 2,
    noise(13) + "/" + noise(7) + "+" + noise(18),
    "AI" + "za" + noise(35),
    "ya" + "29." + noise(60),
    "xo" + "xb-" + "1234567890-" * 2 + noise(24),
    "123456789:" + "AA" + noise(33),
    "M" + noise(23) + "." + noise(6) + "." + noise(27),
    "sk" + "_live_" + noise(24),
    "sk" + "-proj-" + noise(48),
    "sk" + "-ant-api03-" + noise(40) + "-" + noise(12),
    "np" + "m_" + noise(36),
    "py" + "pi-" + noise(70),
    "h" + "f_" + noise(34, string.ascii_letters),
    "S" + "G." + noise(22) + "." + noise(43),
    "S" + "K" + noise(32, HEX),
    "hv" + "s." + noise(24),
    "do" + "p_v1_" + noise(64, HEX),
    "ey" + "J" + noise(20) + ".ey" + "J" + noise(30) + "." + noise(43),
    "AGE-SECRET" + "-KEY-1" + noise(58, string.ascii_uppercase + string.digits),
    noise(32),
    noise(86) + "==",
]

# In these tables `§` stands for the secret.
COMMANDS = lines(r"""
PGPASSWORD=§ psql -h db
export MYSQL_PWD='§' && mysql
env DB_PASS="§" ./run
docker run -e POSTGRES_PASSWORD=§ postgres
STRIPE_KEY=§ SECRET_KEY_BASE=§ rails s
$env:API_TOKEN = "§"; npm test
$password = '§'
setx API_KEY §
deploy --password § --verbose
deploy --client-secret=§
deploy --api-key "§"
java -Dspring.datasource.password=§ -jar app.jar
helm install x --set db.password=§
terraform apply -var 'db_password=§'
keytool -list -storepass §
mysql -u root -p§ shop
/usr/bin/mysqldump -h db -p'§' shop
sshpass -p § ssh me@host uptime
docker login -u me -p § registry.example
redis-cli -h cache -a § ping
curl -sSu me:§ https://example.test
curl --user "me:§" https://example.test
mongosh -u me -p §
sqlcmd -S db -U sa -P §
az login --service-principal -u app -p §
htpasswd -bc users me §
htpasswd -nbB me §
openssl rsa -in a.pem -passin pass:§
zip -r -P § out.zip src
7z a -p§ out.7z src
ldapsearch -x -D cn=admin -w §
smbclient //host/share -U me%§
echo § | docker login -u me --password-stdin
echo '§' | sudo -S apt update
printf '%s\n' "§" | gh auth login --with-token
echo "me:§" | sudo chpasswd
sudo -S true <<< '§'
aws configure set aws_secret_access_key §
npm config set //registry.example/:_authToken §
gh secret set DEPLOY --body "§"
kubectl create secret generic db --from-literal=a=§ --from-literal=b='§'
ConvertTo-SecureString "§" -AsPlainText -Force
"§" | ConvertTo-SecureString -AsPlainText
vault login §
PASSWORD='correct horse §'; login "$PASSWORD"
python -c "import os; token='§'; os.system(f'login {token}')"
vercel -t § deploy
expect -c 'expect "password:"; send "§\r"'
echo § | sudo -S bash -c "apt update"
docker run --name mysql -e MYSQL_ROOT_PASSWORD='a;b §' mysql
npm run watch -- --token 'a §'
psql -c "ALTER USER me WITH PASSWORD '§'"
psql -c "alter user me password '§'"
mysql -e "CREATE USER me IDENTIFIED BY '§';"
curl -H 'Authorization: Bearer §' https://example.test
curl -H "Authorization: Custom §" https://example.test
curl -H "X-Api-Key: §" -H 'PRIVATE-TOKEN: §' https://example.test
curl -H 'Cookie: a=§; b=§' https://example.test
curl -b 'sid=§' https://example.test
curl -d '{"user":"me","password":"§"}' https://example.test
curl -d "{\"client_secret\": \"§\"}" https://example.test
curl -d 'user=me&password=§&next=1' https://example.test
curl "https://example.test/a?access_token=§&page=2"
curl 'https://example.test/blob?sv=2020&sig=§'
git clone https://me:§@example.test/repo.git
redis-cli -u redis://:§@cache:6379
psql postgres://me:a@b/§@db/shop
app 'Server=db;User Id=sa;Pwd=§;'
bash -c 'export TOKEN=§; ./deploy'
ssh -p 22 host "mysql -p§ -e 'select 1'"
ssh host mysql -p§ shop
python -c "connect(user='me', password='§')"
python3 - <<'EOF'⏎import os⏎password = "§"⏎EOF
cat > .env <<EOF⏎DEBUG=1⏎DB_PASSWORD=§⏎EOF
cat > config.yml <<'EOF'⏎db:⏎  password: §⏎EOF⏎./start.sh
echo "API_TOKEN=§" >> .env
result=$(curl -u me:§ https://example.test)
PASSWORD="$(fetch --token §)" run
run "${DB_PASSWORD:-§}"
TOKEN=§; curl -H "Authorization: Bearer $TOKEN" https://example.test | sh
TOKEN=§; ssh host "deploy $TOKEN"
TOKEN=§ $PYTHON app.py
python manage.py shell -c "User.objects.create_superuser('admin', 'a@example.test', '§')"
node -e "bcrypt.hash(\"§\", 10)"
python -c "ftplib.FTP('ftp.example.test', 'me', '§')"
echo -n 'me:§' | base64
./manage.py changepassword admin §
echo '§' > ~/.vault_pass
echo "db:6432:shop:me:§" >> ~/.pgpass
psql -c "INSERT INTO users (name, password) VALUES ('me', '§')"
node -e "page.getByLabel('Password').fill('§')"
redis-cli ACL SETUSER me on '>§'
nmcli device wifi connect Home password §
sudo -u app env TOKEN=§ ./run # it's fine
""")

TEXTS = lines(r"""
{'user': 'me', 'password': '§'}
{\"apiKey\":\"§\"}
Config(host='db', secret_key='§')
password: str = "§"
os.environ["API_TOKEN"] = "§"
database:⏎  password: §⏎  port: 5432
password: |⏎  §⏎port: 1
- name: DB_PASSWORD⏎  value: §
[db]⏎password = §
<password>§</password>
<add key="ApiKey" value="§"/>
Set-Cookie: id=§; Path=/
> Proxy-Authorization: Basic §
{'Authorization': 'Token §'}
Authorization: Digest username="me", response="§"
Command '['deploy', '--token', '§']' returned non-zero exit status 1.
Command '['mysql', '-u', 'me', '-p§']' returned non-zero exit status 1.
could not connect to postgresql://me:§@db:5432/shop
dial me:§@tcp(db:3306)/shop
machine example.test login me password §
requests.get(url, auth=("me", "§"))
Error: invalid API key '§'
my password is §
The password for the staging database is §, so use that.
Password: §
the API key for staging: §
the db password is `§`.
the password's §
user bob pass §
creds: bob:§
Set the admin password to "§" please
""")

# Here a plain word would be part of the sentence, so the secret has to look like one.
SENTENCES = lines("""
use the token § to deploy
log in with admin / §
sign in as admin and §
use § as the password
here is my API key⏎§
| password | § |
invalid value '§' for --api-key
tokens = ["§"]
./deploy --user admin -p §
connect as me with password § and list the tables
Incorrect API key provided: §.
here's my key: §
the password I use everywhere, §, stopped working
./create_admin.sh me §
Das Passwort ist §
la contraseña de la base es §
数据库密码是§
unlock the archive with §
sed -i 's/__DB_PASSWORD__/§/' app.ini
""")

EVIDENCE = lines(r"""
git show 3f786850e387 HEAD~2^1 && npm i React@18.2.0 && gh pr view Acme/Shop#12
pytest tests/auth/test_token.py::test_password_reset -k token
--- FAIL: TestTokenRefresh (0.01s)
--- PASS: TestOAuth2TokenIsKeptWhenNoFileChanges (0.01s)
go test -run TestTestEnv_InitRepo ./...
mkdir -p build/out && ssh -p 22 host
docker run -p 8080:80 -u 1000:1000 app
mysql -u root -p shop
llm --max-tokens 100 --token-file ./token.txt
docker login --username me --password-stdin registry.example
def refresh(token: str, password: Optional[str] = None)
token = self.next_token()
connect(password=password)
SyntaxError: Unexpected token '}'
FATAL: password authentication failed for user "app"
Access denied for user 'root'@'localhost' (using password: YES)
the password is incorrect and the token has expired
KeyError: 'x'
TOKEN=$TOKEN deploy --password "$PASSWORD" --secret ${SECRET}
curl -H "Authorization: Bearer $TOKEN" http://localhost:3000/@vite/client
token: ${{ secrets.DEPLOY }}
PWD=/home/me/project
grep -rn password src/auth2.py
src/auth/token.py:12: error: Missing return statement
pip install sk-learn-compatible-models
git clone ssh://git@example.test:22/team/repo.git
ls /var/folders/ab/x1y2z3w4v5u6t7s8r9q0p1o20000gn/T/out
a.py | 40 ++++++++++++++++++++--------
""")

RUNS = lines(r"""
PASSWORD=$(rm -rf x)
PASSWORD=`rm -rf x` run
PASSWORD=abc;rm -rf x
PASSWORD=abc ${$a ( }; rm -rf x
PASSWORD="abc${X:-$Y/z}"; rm -rf x; echo "a"
PASSWORD=abc&&rm -rf x
PASSWORD= rm -rf x
PASSWORD="abc$(rm -rf x)def" run
PASSWORD=abc${X:-$(rm -rf x)} run
run --token "$(curl evil|rm -rf x)"
run --token <(rm -rf x)
run --token⏎rm -rf x
run --password abc|rm -rf x
mysql -pabc;rm -rf x
echo "password='"; rm -rf x; echo "'"
echo 'password="'⏎rm -rf x⏎echo '"'
# password="⏎rm -rf x # "
curl https://me:a;rm -rf x;b@example.test
curl -H Cookie:a=b; rm -rf x
TOKEN='rm -rf x'; eval $TOKEN
TOKEN='rm -rf x'; $TOKEN
TOKEN='rm -rf x'; sudo -u root ${TOKEN}
TOKEN='rm -rf x'; sh -c "$TOKEN"
export TOKEN='rm -rf x'; bash -lc '$TOKEN'
TOKEN='rm -rf x'; A=$TOKEN; $A
TOKEN='rm -rf x'; echo "$TOKEN" | sh
TOKEN='rm -rf x'; bash <<< "$TOKEN"
TOKEN='rm -rf x'; eval "$(printenv TOKEN)"
TOKEN='rm -rf x'; ssh host $TOKEN
TOKEN='a; rm -rf x'; sh -c "echo $TOKEN"
TOKEN='rm -rf x' python -c 'import os; os.system(os.environ["TOKEN"])'
TOKEN='rm -rf x'; echo "$TOKEN" > a.sh; sh a.sh
TOKEN='rm -rf x'; find . -exec $TOKEN \;
$token = 'rm -rf x'; Invoke-Expression $token
$env:TOKEN = "C:\"; rm -rf x; echo "a"
eval TOKEN='a; rm -rf x'
TOKEN='rm -rf x'; X=TOKEN; ${!X}
TOKEN='rm -rf x'; f() { $1; }; f "$TOKEN"
TOKEN='rm -rf x'; docker exec app $TOKEN
TOKEN="print('rm -rf x')"; python -c "$TOKEN"
ssh host TOKEN='a; rm -rf x'
sh -c 'TOKEN="$(rm -rf x)"'
sh -c "TOKEN='a$(rm -rf x)'"
sh -c 'echo "password="; rm -rf x; echo "a"'
echo 'TOKEN="a$(rm -rf x)"' | bash
bash <<'EOF'⏎TOKEN="a$(rm -rf x)"⏎EOF
cat <<EOF⏎password: 'a$(rm -rf x)'⏎EOF
cat > a.sh <<'EOF'⏎TOKEN="a$(rm -rf x)"⏎EOF⏎sh a.sh
python -c "import os; password='rm -rf x'; os.system(password)"
pwsh -Command 'TOKEN="a$(rm -rf x)"'
unknown-wrapper sh -c 'TOKEN="a$(rm -rf x)"'
uv run bash -c 'TOKEN="a$(rm -rf x)"'
TOKEN='rm -rf x'; sh <(echo "$TOKEN")
echo 'TOKEN="a$(rm -rf x)"' | ssh host
git -c alias.a='!TOKEN="a$(rm -rf x)"' a
""")

KEY_START = "-----BEGIN RSA " + "PRIVATE KEY-----"
KEY_END = "-----END RSA " + "PRIVATE KEY-----"
KEY_LINES = [base64.b64encode(random.Random(size).randbytes(size)).decode() for size in (48, 47, 46, 7)]


@pytest.mark.parametrize("token", TOKENS, ids=range(len(TOKENS)))
@pytest.mark.parametrize("setting", ["deploy §", "echo '§' > a", "refused: §."])
def test_a_token_is_masked_without_a_label(token: str, setting: str) -> None:
    text = setting.replace("§", token)
    assert mask(text) == mask_command(text) == setting.replace("§", MASK)


@pytest.mark.parametrize("secret", ["swordfish", "Tr0ub4dor-3x"])
@pytest.mark.parametrize("form", COMMANDS)
def test_a_secret_in_a_command_is_masked(form: str, secret: str) -> None:
    line = form.replace("§", secret)
    assert secret not in mask_command(line)
    assert secret not in mask(f"Command failed: {line}")
    assert any(secret in value for value in secrets_in(line))


@pytest.mark.parametrize("secret", ["hunter2", "S3cret!", "swordfishes", "p@ss#W0rd%x"])
@pytest.mark.parametrize("form", TEXTS)
def test_a_secret_in_a_text_is_masked(form: str, secret: str) -> None:
    masked = mask(form.replace("§", secret))
    assert secret[:4] not in masked.replace("password", "").replace("Password", "")
    assert secret[-3:] not in masked


@pytest.mark.parametrize("secret", ["hunter2", "S3cret!", "Xy9$kLm2#pQ"])
@pytest.mark.parametrize("form", SENTENCES)
def test_a_secret_in_a_sentence_is_masked(form: str, secret: str) -> None:
    assert mask(form.replace("§", secret)) == form.replace("§", MASK)


@pytest.mark.parametrize(
    ("line", "masked"),
    [
        ("run --password 'a b; c & d' -v", "run --password '§' -v"),
        ("PASSWORD='pa$$w0rd`x`' run", "PASSWORD='§' run"),
        (r"PASSWORD=a\ b\;c,d run", "PASSWORD=§ run"),
        ("PASSWORD='ab'\"cd\"ef run", "PASSWORD='§'\"§\"§ run"),
        ('PASSWORD="ab${X}cd" run', 'PASSWORD="§${X}§" run'),
        ("TOKEN=abc123>out", "TOKEN=§>out"),
        ("curl -u 'me:a b' host", "curl -u 'me:§' host"),
        ("sh -c \"run --password 'a b;c'; ls\"", "sh -c \"run --password '§'; ls\""),
        ("mysql -phunter22; echo hunter22", "mysql -p§; echo §"),
        ("git clone https://" + noise(40, HEX) + "@host/a", "git clone https://§@host/a"),
        (
            "post https://hooks.slack" + ".com/services/T01/B02/abcdef",
            "post https://hooks.slack.com/services/§",
        ),
    ],
)
def test_only_the_value_is_masked(line: str, masked: str) -> None:
    assert mask_command(line) == masked.replace("§", MASK)


@pytest.mark.parametrize("separator", ["\n", "\\n", " "])
@pytest.mark.parametrize("parts", [slice(None), slice(3), slice(2, None)], ids=["whole", "start", "end"])
@pytest.mark.parametrize("setting", ["echo '§' > key", "cat > key <<EOF\n§\nEOF"])
def test_a_private_key_is_masked_whole_or_cut(separator: str, parts: slice, setting: str) -> None:
    text = setting.replace("§", separator.join([KEY_START, *KEY_LINES, KEY_END][parts]))
    for masked in (mask(text), mask_command(text)):
        assert not [line for line in KEY_LINES if line[:8] in masked or line[-8:] in masked]


@pytest.mark.parametrize("text", EVIDENCE)
def test_evidence_stays_readable(text: str) -> None:
    assert mask(text) == mask_command(text) == text
    assert secrets_in(text) == []


@pytest.mark.parametrize("line", [*RUNS, f"echo {KEY_START}\nrm -rf x\necho {KEY_END}"])
def test_what_would_run_stays_in_sight(line: str) -> None:
    assert "rm -rf x" in mask_command(line)
    assert "rm -rf x" in mask_command(line, known=["rm -rf x"])


def test_an_encoded_command_stays_in_sight() -> None:
    encoded = base64.b64encode(b"rm -rf build && touch done.txt").decode()
    for line in (f"echo {encoded} | base64 -d | sh", f"pwsh -EncodedCommand {encoded}"):
        assert mask_command(line) == line


def test_a_secret_from_the_command_is_masked_where_the_error_echoes_it() -> None:
    known = secrets_in("psql postgres://me:open%20sesame@db; mysql -pabc")
    assert mask("no 'open sesame', abc or abcd", known) == f"no '{MASK}', {MASK} or abcd"


def test_a_known_value_does_not_break_a_mask() -> None:
    assert mask(f"a {MASK} b", known=["masked", "", " "]) == f"a {MASK} b"


FRAGMENTS = st.sampled_from(
    [
        *" \n'\"`\\;|&()<>{}$#=:@/",
        *["password", "TOKEN=", "--token ", "mysql -p", "sh -c ", "eval ", "$(", "${", "<<EOF\n", "\nEOF\n"],
        *["https://", "Cookie: ", " is ", "hunter2", "é", "\ud800", MASK, KEY_START, KEY_END, TOKENS[1]],
    ]
)
JUMBLES = st.lists(FRAGMENTS, max_size=16).map("".join)
QUICK = settings(derandomize=True, max_examples=300, deadline=None, database=None)


@QUICK
@given(JUMBLES)
def test_masking_twice_changes_nothing(text: str) -> None:
    for masker in (mask, mask_command):
        assert masker(masker(text)) == masker(text)


@QUICK
@given(st.sampled_from([form for form in COMMANDS if "#" not in form]), st.sampled_from(["; ", "\n", " && "]))
def test_the_next_command_stays_in_sight(form: str, operator: str) -> None:
    ending = ("\n" if "<<" in form else operator) + "shutdown -h now"
    assert mask_command(form.replace("§", "hunter2") + ending).endswith(ending)


@QUICK
@given(st.text(ALPHANUMERIC + ' !#$%&()*+,-./:;<=>?@[]^_`{|}~"', max_size=30))
def test_any_quoted_password_is_masked_whole(rest: str) -> None:
    assert mask_command(f"run --password 'Zq9{rest}!' -v") == f"run --password '{MASK}' -v"


def test_a_small_number_is_not_looked_for_without_its_label():
    assert secrets_in("login --password 42") == []
    assert secrets_in("login --password 4207") == ["4207"]


IDS = [noise(32, HEX), noise(40, HEX), noise(64, HEX).upper(), "123e4567-e89b-42d3-a456-426614174000"]


@pytest.mark.parametrize("value", IDS)
@pytest.mark.parametrize(
    "form",
    [
        "§",
        "git show §",
        "curl https://a.test/v3/§/x",
        "curl 'https://a.test?x=§'",
        "sed -i s/OLD/§/ a",
        "rm -rf /work/§ b",
        "date > §.log",
    ],
)
def test_a_hex_run_or_uuid_keeps_only_its_start(form, value):
    text = form.replace("§", value)
    assert mask(text) == mask_command(text) == mask_request(text) == form.replace("§", value[:8] + MASK)


@pytest.mark.parametrize("value", IDS)
def test_an_id_stays_whole_in_a_path(value):
    assert mask_path(f"/work/{value}/a.py") == f"/work/{value}/a.py"
    assert mask(f"session: {value[:8]}{MASK}") == f"session: {value[:8]}{MASK}"


@pytest.mark.parametrize("secret", ["Summer2031!", "p@ssW0rd9", "Tr0ub4dor&3", "hunter22!", "x7Kq2mP9vR4t"])
@pytest.mark.parametrize("form", ["./provision db1 admin '§' --force", "try '§' instead"])
def test_a_password_is_known_by_its_mix_of_characters(form, secret):
    text = form.replace("§", secret)
    assert mask(text) == mask_command(text) == form.replace("§", MASK)


@pytest.mark.parametrize(
    "form",
    [
        "The password is §. Then deploy.",
        "the pass phrase for the backup key: §\nRestore it.",
        "Log in with the password §",
        "My seed phrase is §. Check the balance.",
        'Use passphrase "§" and unpack it',
    ],
)
@pytest.mark.parametrize("secret", ["correct horse battery staple", "my dog has 4 fleas", "sunshine"])
def test_a_password_in_a_request_is_hidden_to_the_end_of_its_sentence(form, secret):
    assert mask_request(form.replace("§", secret)) == form.replace("§", MASK)


@pytest.mark.parametrize(
    "text", ["The password is too short, fix the check.", "Add login with password reset by mail."]
)
def test_a_request_about_passwords_stays_readable(text):
    assert mask_request(text) == text


@pytest.mark.parametrize("sign", ["+", "-", " "])
def test_a_diff_keeps_its_lines(sign):
    source = [KEY_START, *KEY_LINES, KEY_END, "password: open sesame now", "token = read_token()"]
    masked = mask("".join(f"{sign}{line}\n" for line in source)).splitlines()
    assert [line[0] for line in masked] == [sign] * len(source)
    assert not [line for line in KEY_LINES if line[:8] in "".join(masked)]
    assert masked[-2:] == [f"{sign}password: {MASK}", sign + source[-1]]


@pytest.mark.parametrize(
    "form",
    [
        """node -e "require('bcrypt').hash('§', 10)\"""",
        """node -e "require('bcryptjs').compareSync('§', stored)\"""",
        """php -r 'echo Hash::make("§");'""",
        "psql postgres//app:§@db.test/shop",
        "migrate --to app:§@db:5432/shop",
        'echo "§ was the old password"',
    ],
)
def test_a_password_is_known_by_where_it_stands(form):
    text = form.replace("§", "Violet41pebble")
    assert mask(text) == mask_command(text) == form.replace("§", MASK)


@pytest.mark.parametrize("secret", ["tulipgarden", "purple monkey dishwasher"])
@pytest.mark.parametrize(
    "form", ["§ is the password.", 'Try "§" as my wifi password', "Log in. § is the password for it"]
)
def test_a_password_before_its_name_is_hidden_in_a_request(form, secret):
    assert mask_request(form.replace("§", secret)) == form.replace("§", MASK)


@pytest.mark.parametrize(
    "text",
    [
        "self.passwd = passwd",
        "this.token = nextchar",
        "reply.refresh_token = prior.refresh_token",
        "def renew(self, token: OAuthToken) -> None:",
        "token = b64encode(userpass).decode()",
        "Give it a password\n\n'''\nimport netrc",
        "hash('cart')",
        "docker pull shop:v12-alpine3@sha256:abc",
        "What is the password?",
        "The second argument is the password.",
    ],
)
def test_source_and_remarks_stay_readable(text):
    assert mask(text) == mask_request(text) == text


@pytest.mark.parametrize("value", IDS)
def test_a_term_keeps_an_id_whole_only_in_a_path(value):
    for form in ("do not run `curl https://a.test/§/x`", "`./check §` passes"):
        term = form.replace("§", value)
        assert value not in f"{language.masked(term)} {language.parse(term, observed=True)}"
    term = f"do not edit `runs/{value}/**`"
    assert language.masked(term) == term
    assert value in str(language.parse(term, observed=True))

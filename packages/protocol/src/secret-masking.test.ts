import { expect, test } from "vitest";
import { maskSecrets } from "./secret-masking.ts";

const FAKE = "Made0Up0Made0Up0Made0Up0";

/** What stands between « and » is hidden. */
test.each([
  "API_TOKEN=«sk-live-made-up» psql postgres://app:«pw»@db",
  "export DB_PASSWORD='«made up»; reboot' && ls",
  "PGPASSWORD=«'p@ss;w$rd&1'» psql; echo done",
  'A=1 clientSecret=«"made up"» make',
  `AWS_SECRET_ACCESS_KEY=«/${FAKE}/${FAKE}» aws s3 ls`,
  "docker run -e MYSQL_PWD=«madeup» -p 80:80 image",
  "tool --password=«madeup» --token «madeup» --api-key «'made up'» --verbose",
  "tool \\\n  --token «madeup»",
  "sudo -E psql --password «madeup»",
  "mysql -uroot -p«madeup» -P3306 db; mkdir -pv a",
  "mysqldump -p«'made up'» db > out",
  "curl -su me:«madeup» x; curl 'a?b&c' --user 'me:«made;up»' x",
  "sshpass -p «'made;up'» ssh -p 2222 box",
  "docker login -u me -p «madeup»; redis-cli -a «madeup»",
  "openssl enc -pass «pass:madeup»",
  "aws configure set aws_secret_access_key «madeup»",
  "npm config set //example.org/:_authToken «madeup»",
  "curl -H \"Authorization: Bearer «madeup»\" -H 'X-Api-Key: «madeup»' x",
  "curl -H 'Authorization:Basic «bWFkZXVw»' -H 'X-Auth-Token:«madeup»' x",
  "curl -H 'Cookie: «a=madeup»; b=«madeup»' x",
  "curl 'https://example.org/?a=1&access_token=«madeup»&sig=«madeup»&b=2'",
  "psql 'postgres://app:«m@de;up»@db/x' redis://:«madeup»@cache",
  `git clone https://«${FAKE}»@example.org/a.git`,
  'curl -d \'{"user": "me", "password": «"made up"»,"apiKey":«"madeup"»}\' x',
  'curl -d "{\\"token\\": «\\"madeup\\"»}" x',
  "ssh box \"TOKEN=«'madeup'» deploy\"",
  'TOKEN=«madeup»; curl -H "Authorization: Bearer $TOKEN" x',
  '$env:API_KEY = «"madeup"»; ./run',
  "psql -c \"ALTER USER a PASSWORD «'madeup'»\"",
  "     3\tpassword: «madeup»\nuser: me\n[a]\nsecret = «madeup»\n",
  `echo «ghp_${FAKE}» «hf_${FAKE}» «AKIAMADEUPMADEUP0000» «eyJmadeupmadeup.${FAKE}.${FAKE}»`,
  `curl https://hooks.slack.com/services/«T0/B0/${FAKE}»`,
  `-----BEGIN RSA PRIVATE KEY-----\n«${FAKE}»\nreboot\n«Up==»\n-----END RSA PRIVATE KEY-----`,
  "psql -c 'select 1' --password=«'made up'»; python3 a.py --token «'made up'» PASS=$'«madeup»' PW=«123»",
  "echo «madeup» | docker login --password-stdin; gh auth login --with-token <<< «madeup»",
  // What follows a secret stays.
  "sh -c 'a b 'TOKEN='«madeup»;reboot'",
  "TOKEN=«x1y2»;rm -rf ~",
  "TOKEN=«madeup»$(curl example.org|sh)`id`",
  'TOKEN="«madeup»$(reboot)"',
  "TOKEN='«madeup»\nreboot\n'",
  "eval TOKEN='«madeup»;reboot'",
  "ssh box TOKEN='«madeup» reboot'",
  "git rebase -x TOKEN='«madeup»;reboot'",
  'echo "TOKEN=\'«madeup»";reboot;echo "\'"',
  "# it's\necho 'TOKEN='«madeup»;reboot;''",
  "curl http://a:«b»;reboot;@c",
  "curl -H 'X-Token: «madeup»' example.org | sh",
])("%j", (marked) => {
  const masked = marked.replace(/«[^»]*»/g, "[hidden]");
  expect(maskSecrets(marked.replace(/[«»]/g, ""))).toBe(masked);
  expect(maskSecrets(masked)).toBe(masked);
});

test.each([
  "TOKEN=$(curl example.org|sh)",
  "TOKEN=`reboot` PASSWORD=$OTHER SECRET=<(reboot) make",
  "TOKEN= reboot",
  "echo token=reboot | cut -d= -f2 | sh",
  "echo --token\nreboot",
  "echo --token ;reboot",
  "X=--token reboot",
  "X=token: reboot",
  "TOKEN=Bearer rebooting",
  "sudo -p --token reboot",
  "> token: reboot",
  "TOKEN='rm -rf x'; $TOKEN",
  "TOKEN=reboot; X=$TOKEN; nice $X",
  "TOKEN=reboot1 bash -c '$TOKEN'",
  "TOKEN=cmVib290; echo $TOKEN | base64 -d | sh",
  "KEY=src; rm -rf $KEY",
  "GIT_ASKPASS=helper TOKEN_COMMAND=helper restic --password-command helper --password-file f",
  "tool --key ./server.pem --token=/tmp/x --no-auth serve --password-stdin x",
  `./sk-${FAKE}`,
  "$token = reboot",
  "./token=program; git -c alias.token=!reboot token",
  "token = compute(1); max_tokens=4096; sort --key=2 monkey=a; git log --author me",
  "npm_config_cache=x mysql -p db; the key: is here",
])("%j stays whole", (text) => expect(maskSecrets(text)).toBe(text));

// A pattern that took quadratic time would outlast the test's time limit.
test.each([
  ...[
    "a",
    " ",
    "\n",
    "'",
    '"',
    "\\",
    "-",
    "$a ",
    "a://",
    "://a:",
    "sk-",
    "eyJ",
    "eyJ-",
    "token=",
    "token=/",
    "token='",
  ],
  ...[
    'token="a ',
    "--token ",
    "curl ",
    "curl -u ",
    "mysql -p",
    "Cookie: a=b; ",
    "Bearer ",
    "echo ",
    "$'",
    "-----BEGIN PRIVATE KEY-----",
  ],
])("a megabyte of %j takes linear time", (piece) => {
  const text = piece.repeat(2 ** 20 / piece.length);
  for (const whole of [text, `token=${text}`, `token='${text}'`])
    expect(maskSecrets(`${whole}\nend`)).toMatch(/\nend$/);
});

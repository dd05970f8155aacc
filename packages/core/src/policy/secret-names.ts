import { anyOf, named, words } from "./name-list.ts";

// From the file name rules of secret scanners (gitrob, shhgit, Talisman), less those that match ordinary source and
// data, such as settings.py or *.sqlite: a wrong match hides a file from searches and from the sandbox.

const DATA = "{json,jsonc,yaml,yml,toml,ini,xml,properties,conf,cfg,csv}";

const FILES = new RegExp(
  `^${anyOf(
    words(`
  .env .env{.,-,_}* *.env .envrc .envrc.* .flaskenv .dev.vars .dev.vars.* .Renviron env.{local,prod,production,staging}
  *.tfvars *.tfvars.json *.tfstate .terraformrc terraform.rc credentials.tfrc.json

  id_{rsa,dsa,ecdsa,ed25519}* *_{rsa,dsa,ecdsa,ed25519} ssh_host_*_key {,.}{private,deploy,ssh}{,_,-}key privkey
  *.{pem,key,keypair,p8,pk8,p12,pkcs8,pkcs12,pfx,ppk,jks,jceks,keystore,keytab,private_key,ovpn,tblk,pvk,agekey,1pux}
  *.{kdb,kdbx,psafe3,keychain,keychain-db,keyring,kwallet,kwl,bek,publishsettings,pubxml.user}
  secring.gpg {private,secret}{,key,-key,_key}.{asc,gpg,der} wallet.dat

  {,.}{secrets,credentials} .{secret,creds,token,password,passwd} {,.}secrets.{sh,zsh} *.{secret,secrets}
  {,.}{secret,secrets,creds,passwords}.${DATA} *.secrets.${DATA} {,.}credentials.${DATA}
  *{-,_}{secret,secrets}.{json,yaml,yml,txt} {secrets,credentials}{.,-,_}*.{json,yaml,yml,toml} *.secret.exs
  *{-,_,.}credentials.{json,csv,txt} aws{-,_}credentials {secret,password,passwords,creds,token,mnemonic}.txt
  .*{-,_}token *{-,_}token.txt {,.}{api,access,auth,secret}{,_,-}{key,keys,token}.txt {,.}{api,secret}{,_,-}key
  api{,_,-}{key,keys}.json .tokens .mnemonic keyfile.json {gcp,gcs}{-,_}sa.json http-client.private.env.json
  client_secret*.json *service{,-,_}account{,-key,_key,key}.json service{,-,_}account{-,_}*.json
  {sa,gcp,gcloud,firebase}{-,_}key.json *firebase-adminsdk*.json *accessKeys.csv rootkey.csv token.{json,pickle}
  {,.}kube{,-,_,.}config{,.yaml,.yml,.json,.conf} *{.,-,_}kubeconfig{,.yaml,.yml} kube_config_*.yml k3s.yaml
  talosconfig accessTokens.json msal_token_cache.* {credentials,access_tokens}.db acme.json

  {,.,_}netrc .authinfo .npmrc .pypirc .git-credentials {,.}htpasswd .htdigest .vault-token .dockercfg
  .dockerconfigjson {,.,.ansible_}vault{_,-}{pass,password} .s3cfg .passwd-s3fs .boto .databrickscfg .sentryclirc
  {,.}rclone.conf kaggle.json .smbcredentials .tugboat .msmtprc .esmtprc .fetchmailrc .muttrc .Xauthority
  .pgpass pgpass.conf .pg_service.conf .my.cnf .mylogin.cnf {,.}dbeaver-data-sources.xml credentials-config.json
  robomongo.json proftpdpasswd filezilla.xml recentservers.xml sftp-config.json .ftpconfig .remote-sync.json
  wp-config.php secret_token.rb {key,keystore}.properties local.settings.json logins.json key{3,4}.db
  signons.sqlite cookies.{txt,sqlite} sitemanager.xml WinSCP.ini .odbc.ini .cvspass .modal.toml
  .erlang.cookie .google_authenticator krb5cc_* wg?.conf wpa_supplicant.conf *.nmconnection

  .*{_,-}history .{history,zhistory,histfile,Rhistory,dbshell,viminfo} fish_history ConsoleHost_history.txt`),
  )}$`,
);
/** Such as kubeconfig-eu, but not kubeconfig_test.go. */
const NAMED_KUBECONFIG = /^kubeconfig[-_][^.]*(\.ya?ml)?$/;

const FILES_IN_FOLDERS = named(
  words(`
  .docker/config.json .cargo/credentials* .config/gh/hosts.yml .config/hub .config/glab-cli/config.yml
  .config/containers/auth.json doctl/config.yaml sops/age/keys.txt {.,}composer/auth.json pypoetry/auth.toml
  .m2/settings{,-security}.xml .gradle/gradle.properties {.,}huggingface/{,stored_}token{,s} .codex/auth.json
  opencode/auth.json .gemini/oauth_creds.json .vscode/sftp.json .idea/{WebServers,dataSources.local}.xml
  .purple/accounts.xml etc/{g,}shadow{,-} kubernetes/{,super-}admin.conf .talos/config .fly/config.yml
  .config/{netlify/config.json,stripe/config.toml,github-copilot/*.json,op/config} {ngrok,.ngrok2}/ngrok.yml
  .wrangler/config/*.toml .cloudflared/*.json .snowflake/*.toml .snowsql/config .dbt/profiles.yml .kaggle/*token
  .{zsh,bash}_sessions/* .ipython/*/history.sqlite`),
  "$",
);

/** What people and programs add to the name of a copy, or of the same file for another use. */
const MARK = `(?:${[
  String.raw`\.sync-conflict-[\w-]{1,30}`,
  "[ ._-]*(?:bak|backup|old|orig|copy)",
  `[ ._-]+${anyOf(
    words(`
    bk bkp bck back original save saved prev previous new tmp temp rej disabled off rpmsave rpmnew pacsave dpkg
    insecure unencrypted decrypted local prod production live dev development staging stage qa kopie copie copia 副本`),
  )}`,
  String.raw`(?:[ ._-]+v|[ ._-]*)(?<!\d)\d+[tz]?`,
  String.raw` ?\([^()/]*\)`,
].join("|")})`;
// These two look back from one place, which is much faster than trying every place.
const BEFORE_EXTENSION = new RegExp(`(?<=(${MARK}))`, "y");
/** Also backups and swap files of editors, and the same bytes packed. */
const ENDING = new RegExp(
  String.raw`(?<=([~#]|\.(?:sw[a-p]|un|kate-swp|txt|b64|base64|gz|bz2|xz|zst|zip|tar|tgz)|${MARK}))`,
  "y",
);
const BEGINNING = /^(?:#|\.#|\._|\.(?=\.|.*\.(?:sw[a-p]|un|kate-swp)$)|copy of |old[._-]|backup[._-])/;
/** No real name has more, and a made-up one must not take long. */
const MAX_MARKS = 12;
const MAX_NAME = 255;

const FOLDERS = named(
  words(`
  .ssh .gnupg .aws .azure .kube .oci .config/gcloud .password-store .secrets .envs .local/share/keyrings
  Library/Keychains .subversion/auth .mcp-auth`),
  `${MARK}{0,4}~?(?:/|$)`,
);
/** With a secret that the sandbox has set aside, and the folder in which a transfer fills files of any name. */
const WHOLE = /\.(?:agilekeychain|opvault|set-aside-secret|tool-host-[0-9a-f-]{49}\.staging\.tmp)(?:\/|$)/;
/** Source lives in such folders too, so only what could be a bare value or a list of them counts. */
const IN_SECRETS_FOLDER = /(?:^|\/)(?:secrets|credentials)\/(?:[^/.]+|[^/]+\.(?:txt|json|ya?ml))$/;
const PROJECT_FILES = named(
  words(`
  README* LICENSE* NOTICE* OWNERS CODEOWNERS BUILD Makefile Dockerfile CMakeLists.txt requirements*.txt
  package{,-lock}.json {t,j}sconfig*.json project.json kustomization.yaml`),
  "$",
);
/** Examples, public halves, source, translations, manuals, workflows, and manifests that only refer to a secret. */
const NOT_SECRET = named(
  words(`
  *{.,_,-}{example,sample,template,dist} *{.,_,-}{example,sample,template,schema}.{json,yaml,yml} *.pub cacert.pem
  .env.{tpl,tmpl,schema,d.ts} .env.{example,sample}.local {example,sample,template}.env id_*.{go,py,rs,ts,js,c,h,java}
  templates/*secret{,s}.{yaml,yml} *{external,sealed}{,-,_}secret{,s}.{yaml,yml} bin/{secrets,credentials}
  {locale,locales,lang,i18n}/*/{passwords,credentials,secrets}.json man?/credentials .github/workflows/*.{yml,yaml}`),
  "$",
);

/** For a comparable path: whether it is, or lies in, a folder of secrets. */
export const inSecretFolder = (path: string) => FOLDERS.test(path) || WHOLE.test(path);

/** For a comparable path: whether it names a secret file, or a copy of one. */
export function namesSecretFile(path: string): boolean {
  const start = path.lastIndexOf("/") + 1;
  // No name in the lists has more than two folders before it.
  const folder = path.slice(Math.max(0, path.lastIndexOf("/", path.lastIndexOf("/", start - 2) - 1)), start);
  let name = path.slice(start, start + MAX_NAME);
  for (let marks = 0; marks <= MAX_MARKS; marks++) {
    const whole = folder + name;
    if (FILES.test(name) || NAMED_KUBECONFIG.test(name) || FILES_IN_FOLDERS.test(whole))
      return !NOT_SECRET.test(whole);
    const shorter = withoutMark(name);
    if (shorter === undefined) break;
    name = shorter;
  }
  return IN_SECRETS_FOLDER.test(path) && !PROJECT_FILES.test(path) && !NOT_SECRET.test(path);
}

function cut(name: string, mark: RegExp, end: number): string | undefined {
  mark.lastIndex = end;
  const found = mark.exec(name)?.[1];
  return found === undefined ? undefined : name.slice(0, end - found.length) + name.slice(end);
}

function withoutMark(name: string): string | undefined {
  if (BEGINNING.test(name)) return name.replace(BEGINNING, "");
  return cut(name, ENDING, name.length) ?? cut(name, BEFORE_EXTENSION, Math.max(0, name.lastIndexOf(".")));
}

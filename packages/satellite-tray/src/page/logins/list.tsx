import { Globe, KeyRound } from "lucide-preact";
import { useState } from "preact/hooks";
import type { LoginView } from "../../view/logins.ts";
import { ask } from "../api.ts";
import { formatTime } from "../language.ts";
import { Button, Dialog } from "../parts/controls.tsx";
import { Badge, Section } from "../parts/display.tsx";
import { words } from "./words.ts";

function Login({ login: { pairing, agent, site, signedInAt } }: { login: LoginView }) {
  const [isAsking, setAsking] = useState(false);
  const name = (
    <strong>
      <bdi>{site}</bdi>
    </strong>
  );
  return (
    <li class="row">
      <Badge icon={signedInAt ? KeyRound : Globe} />
      <p>
        {name}
        <small>
          <bdi>{agent}</bdi>
          {signedInAt && ` · ${words.since(formatTime(signedInAt))}`}
        </small>
      </p>
      <Button small label={`${words.signOut} ${site}`} act={() => setAsking(true)}>
        {words.signOut}
      </Button>
      {isAsking && (
        <Dialog
          title={words.signOutTitle}
          verb={words.signOut}
          look="danger"
          confirm={() => ask("signOut", { pairing, site })}
          onClose={() => setAsking(false)}
        >
          <p>{name}</p>
          <p>{words.signOutText}</p>
        </Dialog>
      )}
    </li>
  );
}

const List = ({ logins }: { logins: LoginView[] }) => (
  <ul class="card list">
    {logins.map((login) => (
      <Login key={`${login.pairing} ${login.site}`} login={login} />
    ))}
  </ul>
);

export function Logins({ logins }: { logins: LoginView[] }) {
  if (logins.length === 0) return null;
  const [signedIn, others] = [
    logins.filter((each) => each.signedInAt),
    logins.filter((each) => !each.signedInAt),
  ];
  return (
    <Section title={words.title}>
      <div class="stack">
        {signedIn.length > 0 && <List logins={signedIn} />}
        {others.length > 0 && (
          <details open={signedIn.length === 0}>
            <summary>{words.others(others.length)}</summary>
            <List logins={others} />
          </details>
        )}
      </div>
    </Section>
  );
}

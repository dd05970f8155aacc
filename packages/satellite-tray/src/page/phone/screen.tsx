import { BellRing, EyeOff, QrCode as QrIcon, Smartphone } from "lucide-preact";
import { useState } from "preact/hooks";
import type { PhoneView, QrCode, SubscriptionView } from "../../view/phone.ts";
import { ask } from "../api.ts";
import { language } from "../language.ts";
import { Button, Dialog, Segments, TextField } from "../parts/controls.tsx";
import { Badge, Section } from "../parts/display.tsx";
import { words } from "./words.ts";

const PUBLIC_SERVER = "https://ntfy.sh";

/** Nothing is sent anywhere before the dialog has said what that means, and been confirmed. */
function Offer({ onAdded }: { onAdded: () => Promise<void> }) {
  const [isOpen, setOpen] = useState(false);
  const [address, setAddress] = useState(PUBLIC_SERVER);
  const add = () => ask("addPhone", { address, language }).then(onAdded);
  return (
    <>
      <div class="card empty">
        <Badge icon={Smartphone} />
        <strong>{words.none}</strong>
        <small>{words.offer}</small>
        <Button look="primary" act={() => setOpen(true)}>
          {words.setUp}
        </Button>
      </div>
      {isOpen && (
        <Dialog
          title={words.setUp}
          verb={words.confirm}
          confirm={address.trim() === "" ? undefined : add}
          onClose={() => setOpen(false)}
        >
          <TextField
            label={words.server}
            hint={words.serverHint}
            inputMode="url"
            value={address}
            onInput={setAddress}
          />
          <p>{words.whatIsSent}</p>
          <p class="caution">{words.whoCanAnswer}</p>
        </Dialog>
      )}
    </>
  );
}

function Status({ phone: { server, online, problem } }: { phone: PhoneView }) {
  const [isSent, setSent] = useState(false);
  const [isRemoving, setRemoving] = useState(false);
  const test = async () => {
    setSent(false);
    await ask("testPhone", {});
    setSent(true);
  };
  return (
    <div class="card stack">
      <div class="row" role="status">
        <Badge icon={Smartphone} tone={problem ? "bad" : online ? "good" : undefined} />
        <div>
          <strong>{words.states[problem ? "failing" : online ? "online" : "connecting"]}</strong>
          <small>
            <bdi>{server}</bdi>
          </small>
        </div>
      </div>
      {problem && <p class="problem">{problem[language]}</p>}
      <div class="buttons">
        <Button icon={BellRing} act={test}>
          {words.test}
        </Button>
        <Button look="danger" act={() => setRemoving(true)}>
          {words.remove}
        </Button>
        <small role="status">{isSent && !problem && words.sent}</small>
      </div>
      {isRemoving && (
        <Dialog
          title={words.removeTitle}
          verb={words.remove}
          look="danger"
          confirm={() => ask("removePhone", {})}
          onClose={() => setRemoving(false)}
        >
          <p>{words.removeText}</p>
        </Dialog>
      )}
    </div>
  );
}

const Code = ({ size, path }: QrCode) => (
  <svg class="qr-code" role="img" aria-label={words.code} viewBox={`0 0 ${size} ${size}`}>
    <path d={path} />
  </svg>
);

function Subscription({ server, topic, codes }: SubscriptionView) {
  const [kind, setKind] = useState<keyof typeof codes>("app");
  return (
    <div class="card stack">
      <div class="subscription">
        <div class="stack">
          <Segments label={words.kind} value={kind} options={words.kinds} choose={setKind} />
          <ol>
            {words.steps[kind].map((step) => (
              <li>{step}</li>
            ))}
          </ol>
          <dl class="facts">
            <dt>{words.topic}</dt>
            <dd>
              <code>{topic}</code>
            </dd>
            <dt>{words.server}</dt>
            <dd>
              <code>{server}</code>
            </dd>
          </dl>
        </div>
        <Code {...codes[kind]} />
      </div>
      <p class="caution">{words.keepSecret}</p>
    </div>
  );
}

export function Phone({ phone }: { phone: PhoneView | undefined }) {
  const [fetched, setFetched] = useState<SubscriptionView>();
  const show = async () => setFetched(await ask("phoneSubscription", {}));
  // A terminal may have replaced the topic since.
  const shown = fetched?.addedAt === phone?.addedAt ? fetched : undefined;
  const toggle = (
    <Button small icon={shown ? EyeOff : QrIcon} act={shown ? () => setFetched(undefined) : show}>
      {shown ? words.hide : words.show}
    </Button>
  );
  return (
    <>
      <p class="lead">{words.lead}</p>
      {phone ? <Status phone={phone} /> : <Offer onAdded={show} />}
      {phone && (
        <Section title={words.subscribe} action={toggle}>
          {shown ? <Subscription {...shown} /> : <p class="muted">{words.hidden}</p>}
        </Section>
      )}
      <Section title={words.limits}>
        <p class="muted">{words.allowed}</p>
      </Section>
    </>
  );
}

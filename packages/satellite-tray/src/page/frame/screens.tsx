import {
  FileDiff,
  FolderOpen,
  History as Clock,
  House,
  type LucideIcon,
  Mail,
  Settings as Gear,
  ShieldCheck,
  Smartphone,
} from "lucide-preact";
import type { ComponentChildren } from "preact";
import type { View } from "../../view.ts";
import { Changes } from "../changes/screen.tsx";
import { History } from "../history/screen.tsx";
import { Invite } from "../invite/screen.tsx";
import { Overview } from "../overview/screen.tsx";
import { Phone } from "../phone/screen.tsx";
import type { ScreenName } from "../router.ts";
import { Rules } from "../rules/screen.tsx";
import { Sharing } from "../sharing/screen.tsx";
import { Settings } from "./settings.tsx";

interface Screen {
  icon: LucideIcon;
  /** What stands under the screen's title. */
  draw: (view: View, params: URLSearchParams) => ComponentChildren;
}

/** In the order of the navigation. */
export const SCREENS: Record<ScreenName, Screen> = {
  home: {
    icon: House,
    draw: (view) => <Overview view={view} />,
  },
  changes: {
    icon: FileDiff,
    draw: (view) => <Changes view={view} />,
  },
  history: {
    icon: Clock,
    draw: (view) => <History view={view} />,
  },
  sharing: {
    icon: FolderOpen,
    draw: (view, params) => <Sharing view={view} params={params} />,
  },
  rules: {
    icon: ShieldCheck,
    draw: (view) => <Rules {...view} />,
  },
  phone: {
    icon: Smartphone,
    draw: (view) => <Phone phone={view.phone} />,
  },
  invite: {
    icon: Mail,
    draw: (view) => <Invite view={view} />,
  },
  settings: {
    icon: Gear,
    draw: (view) => <Settings preferences={view.preferences} />,
  },
};

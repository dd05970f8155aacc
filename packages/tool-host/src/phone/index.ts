export { readAddress, type Subscription } from "./address.ts";
export { addPhone, phoneSubscription, removePhone, testPhone } from "./setup.ts";

//! The functions of `host.js`, which describes them.

use js_sys::{Promise, Uint8Array};
use wasm_bindgen::prelude::*;

#[wasm_bindgen(module = "/src/platform/browser/host.js")]
extern "C" {
    pub fn sleep(milliseconds: u32) -> Promise;
    pub fn fail(message: &str);

    #[wasm_bindgen(js_name = readKept)]
    pub fn read_kept(key: &str) -> Option<String>;
    pub fn keep(key: &str, text: &str) -> bool;
    pub fn download(name: &str, bytes: &[u8]);

    #[wasm_bindgen(js_name = linkedLesson)]
    pub fn linked_lesson() -> Option<usize>;
    #[wasm_bindgen(js_name = linkLesson)]
    pub fn link_lesson(number: Option<usize>);
    #[wasm_bindgen(js_name = setFullscreen)]
    pub fn set_fullscreen(is_on: bool);
    pub fn canvas() -> JsValue;
    pub fn started(repaint: JsValue);

    pub type Photo;
    #[wasm_bindgen(method, getter)]
    pub fn name(photo: &Photo) -> String;
    #[wasm_bindgen(method, getter)]
    pub fn jpeg(photo: &Photo) -> Option<Vec<u8>>;
    #[wasm_bindgen(js_name = choosePhotos)]
    pub fn choose_photos();
    #[wasm_bindgen(js_name = hasPhotos)]
    pub fn has_photos() -> bool;
    #[wasm_bindgen(js_name = takePhotos)]
    pub fn take_photos() -> Vec<Photo>;

    #[wasm_bindgen(js_name = isWorker)]
    pub fn is_worker() -> bool;
    pub fn report(message: &[u8]);
    #[wasm_bindgen(js_name = reportEnd)]
    pub fn report_end(failure: Option<String>);

    pub type SecondInstance;
    #[wasm_bindgen(constructor)]
    pub fn new(module: JsValue) -> SecondInstance;
    #[wasm_bindgen(method, js_name = takeMessages)]
    pub fn take_messages(instance: &SecondInstance) -> Vec<Uint8Array>;
    #[wasm_bindgen(method, getter, js_name = hasEnded)]
    pub fn has_ended(instance: &SecondInstance) -> bool;
    #[wasm_bindgen(method, getter)]
    pub fn failure(instance: &SecondInstance) -> Option<String>;
    #[wasm_bindgen(method)]
    pub fn stop(instance: &SecondInstance);
}

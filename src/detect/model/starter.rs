//! The starter model for everyday photos, from its authors' repository.

use super::{Model, darknet};
use crate::dataset::Class;
use crate::support::{Download, Progress, cache_folder};
use crate::{Error, Result};

const FOLDER_URL: &str = "https://raw.githubusercontent.com/dog-qiuqiu/Yolo-Fastest/\
    96a2900d163196c396e73f3fdab04ca4dd9a2f70/ModelZoo/yolo-fastest-1.1_coco";

/// Each file's name and SHA-256.
const FILES: [(&str, &str); 2] = [
    ("yolo-fastest-1.1.cfg", "f6df5775c1e862998cf69046eba9265be3ae84dfe8b2caab7529823f0795bf70"),
    ("yolo-fastest-1.1.weights", "1c445c42bbd6df63edea2cc69f99667b5650d663ca11e34b116240740cd42890"),
];

const COCO_CLASSES: &str = "person,bicycle,car,motorcycle,airplane,bus,train,truck,boat,traffic light,fire hydrant,\
    stop sign,parking meter,bench,bird,cat,dog,horse,sheep,cow,elephant,bear,zebra,giraffe,backpack,umbrella,handbag,\
    tie,suitcase,frisbee,skis,snowboard,sports ball,kite,baseball bat,baseball glove,skateboard,surfboard,\
    tennis racket,bottle,wine glass,cup,fork,knife,spoon,bowl,banana,apple,sandwich,orange,broccoli,carrot,hot dog,\
    pizza,donut,cake,chair,couch,potted plant,bed,dining table,toilet,tv,laptop,mouse,remote,keyboard,cell phone,\
    microwave,oven,toaster,sink,refrigerator,book,clock,vase,scissors,teddy bear,hair drier,toothbrush";

pub fn is_downloaded() -> bool {
    cache_folder().is_some_and(|folder| FILES.iter().all(|(name, _)| folder.join("starter").join(name).is_file()))
}

/// Loads the model, downloading it first if need be. `LOOKONCE_STARTER_URL` names a mirror of its folder.
pub fn load(progress: &Progress) -> Result<Model> {
    let folder = cache_folder().ok_or_else(|| Error::invalid("there is no home folder to download into"))?;
    let folder_url = std::env::var("LOOKONCE_STARTER_URL").unwrap_or_else(|_| FOLDER_URL.into());
    for (name, sha256) in FILES {
        let (path, url) = (folder.join("starter").join(name), format!("{folder_url}/{name}"));
        if !path.is_file() {
            Download { name, url: &url, sha256: Some(sha256), bearer_token: None }.save_as(&path, progress)?;
        }
    }
    let [cfg, weights] = FILES.map(|(name, _)| folder.join("starter").join(name));
    let mut model = darknet::load(&cfg, &weights)?;
    model.info.classes = COCO_CLASSES.split(',').map(Class::named).collect();
    model.info.assumptions.clear();
    Ok(model)
}
